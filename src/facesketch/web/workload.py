"""A queue for heavy requests, which refuses new ones at once when too much is waiting."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from fastapi import HTTPException

from facesketch.execution.threads import cores
from facesketch.inputs.images import Encoded, open_pages
from facesketch.inputs.limits import MAX_PIXELS
from facesketch.inputs.listing import Upload

QUEUE_PIXELS = 2 * MAX_PIXELS
LEAST_PIXELS = 4_000_000  # what even a thumbnail counts for, since drawing it takes as long
PRINT_COST = 20  # drawing a pixel of strokes takes the memory of this many decoded ones


def _pixels_in(upload: Upload) -> int:
    """An upload's pixels, counted from its headers. It refuses a non-image, or one past a limit."""
    with open_pages(upload.read()) as pages:
        return sum(width * height for width, height in pages.sizes)


class Workload:
    """Runs requests on one thread a core. Only the event loop's thread may call it.

    A request's cost is counted in pixels, and `limit` bounds the total that may run or wait.
    """

    def __init__(self, limit: int = QUEUE_PIXELS) -> None:
        self.limit, self.waiting = limit, 0
        self._pool = ThreadPoolExecutor(cores(), "request")
        self._sizer = ThreadPoolExecutor(1, "size")  # so that one waiting file is in memory at most

    async def run[R](
        self, work: Callable[[list[Encoded]], R], uploads: Sequence[Upload] = (), extra: int = 0
    ) -> R:
        """Call `work` with the uploads, which stay on disk until then. `extra` adds to the cost."""
        pixels = 0
        for upload in uploads:
            pixels += await asyncio.wrap_future(self._sizer.submit(_pixels_in, upload))
        cost = max(pixels + extra, LEAST_PIXELS)
        if self.waiting and self.waiting + cost > self.limit:
            raise HTTPException(503, "busy; try again in a moment", {"Retry-After": "1"})
        self.waiting += cost
        try:
            job = self._pool.submit(lambda: work([one.read() for one in uploads]))
            return await asyncio.wrap_future(job)
        finally:
            self.waiting -= cost
