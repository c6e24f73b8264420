"""A worker process: the stream loop, the scheduler, fit jobs and webhook delivery."""

import gc
import logging
import sys
import threading
from collections.abc import Sequence

from store.errors import UnavailableError
from store.leases import forget_worker
from store.storage import Storage
from workers.delivery import deliver
from workers.fits import run_fits
from workers.loop import StreamLoop
from workers.membership import Membership
from workers.scheduler import start_scheduler

_logger = logging.getLogger("topictide.worker")


def work(storage: Storage, name: str, allowed_webhook_hosts: Sequence[str], stop: threading.Event) -> None:
    """Run until `stop` is set, then checkpoint and hand the streams back."""
    # A kernel that has finished waits this long for the interpreter lock; the default of 5 ms would stall the models.
    sys.setswitchinterval(0.0002)
    gc.freeze()  # the compiler leaves a great many objects, which each full collection would visit
    membership = Membership(storage.database, name)
    loop = StreamLoop(storage, membership)
    membership.renew(loop.vitals())
    scheduler = start_scheduler(storage, membership, loop.vitals)
    threads = [threading.Thread(target=deliver, args=(storage.database, allowed_webhook_hosts, stop), daemon=True)]
    threads.append(threading.Thread(target=run_fits, args=(storage.database, name, stop), daemon=True))
    for thread in threads:
        thread.start()
    try:
        loop.run(stop)
    finally:
        stop.set()
        scheduler.shutdown()
        for thread in threads:
            thread.join(timeout=3)
        try:
            forget_worker(storage.database, name)
        except UnavailableError as outage:
            _logger.warning(str(outage))
