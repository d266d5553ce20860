from tests.support.mongo import mongo_url, mongod  # noqa: F401
from tests.support.service import replica, store_url  # noqa: F401
