"""One offline page on which to read scored rows and label them."""

from scigraft.workflows.review.page import review, write_page
from scigraft.workflows.review.queue import Queue

__all__ = ["Queue", "review", "write_page"]
