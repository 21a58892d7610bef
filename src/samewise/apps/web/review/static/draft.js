// Draft: where the person has put each record of a card, until that is saved.

const SHOWN = 3; // records of a neighbour, until it is unfolded

export class Draft {
  constructor(card) {
    this.card = card;
    this.steps = []; // each a Map from records to "in", "out" or "split"
    this.unfolded = new Set();
    // At the record that was searched for, or else at the least sure.
    this.cursor = card.record === this.own.record ? this.own.records.at(-1).id : card.record;
  }

  get own() { return this.card.groups[0]; }
  get neighbours() { return this.card.groups.slice(1); }
  get shown() { return this.card.groups.flatMap((group) => this.shownOf(group)); }
  get moved() { return this.shown.filter((record) => this.placeOf(record) !== this.originOf(record)); }

  shownOf(group) {
    const whole = group === this.own || this.unfolded.has(group.cluster) || group.records.length <= SHOWN + 1;
    return whole ? group.records : group.records.slice(0, SHOWN);
  }

  originOf(record) { return this.own.records.includes(record) ? "in" : "out"; }
  placeOf(record) { return this.steps.findLast((step) => step.has(record.id))?.get(record.id) ?? this.originOf(record); }
  at(place) { return this.shown.filter((record) => this.placeOf(record) === place); }

  // Into that place or, if they are all there, back from it. False if that would leave the cluster empty.
  toggle(records, place) {
    const back = (record) => (place === "in" ? "out" : this.originOf(record));
    const areThere = records.every((record) => this.placeOf(record) === place);
    this.steps.push(new Map(records.map((record) => [record.id, areThere ? back(record) : place])));
    return this.at("in").length > 0 || (this.steps.pop(), false);
  }

  moveCursor(by) {
    const { shown } = this, place = shown.findIndex((record) => record.id === this.cursor);
    this.cursor = shown[Math.max(0, Math.min(shown.length - 1, place + by))].id;
  }

  get statement() {
    const ids = (records) => records.map((record) => record.id);
    return { together: ids(this.at("in")), split: ids(this.at("split")), outside: ids(this.at("out")), moved: ids(this.moved) };
  }
}
