// Whether the person can have seen the pair. A verdict that comes sooner was meant for the one before.

const GLANCE = 400; // milliseconds; longer than the gap in a double click, and shorter than any reading

export function watchSight(changed) {
  let since = Infinity, glancing = false, timer, watched;

  // It reports with a frame, so neither a tab in the background nor a card outside the window counts as seen.
  const observer = new IntersectionObserver((entries) => {
    glancing = entries.at(-1).isIntersecting;
    if (glancing) {
      observer.disconnect();
      timer = setTimeout(() => ((since = performance.now()), (glancing = false), changed()), GLANCE);
    }
    changed();
  });

  function restart(element = watched) {
    clearTimeout(timer);
    observer.disconnect();
    [since, glancing, watched] = [Infinity, Boolean(element), element];
    if (element) observer.observe(element);
    changed();
  }

  return {
    restart,
    // The same pair, drawn anew.
    follow: (element) => (since === Infinity ? restart(element) : (watched = element)),
    isGlancing: () => glancing,
    hadSeenAt: (time) => time >= since,
  };
}
