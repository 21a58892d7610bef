from contextlib import contextmanager
from threading import Thread

from samewise.apps.web.server import Server


@contextmanager
def serving(app, **options):
    """Run an app behind the real guards on a free loopback port, and give its address, which ends in a slash."""
    server = Server(**options)
    thread = Thread(target=server.run, args=(app,), daemon=True)
    thread.start()
    try:
        yield server.url
    finally:
        server.stop()
        thread.join()
