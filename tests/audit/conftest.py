from tests.support.mongo import mongo_url, mongod  # noqa: F401
