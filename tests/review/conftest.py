from tests.support.mongo import mongo_url, mongod  # noqa: F401
from tests.support.server import client  # noqa: F401
from tests.support.service import drafter, replica, store_url  # noqa: F401
