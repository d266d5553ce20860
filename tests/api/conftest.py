from tests.support.mongo import mongo_url, mongod  # noqa: F401
from tests.support.server import api, client  # noqa: F401
