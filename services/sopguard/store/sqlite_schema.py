"""The migrations of a SQLite store. Once released, a script is never edited: add another."""

CREATE_TABLES = """
CREATE TABLE IF NOT EXISTS chatbots (
    id TEXT PRIMARY KEY, revision INTEGER, tenant_id TEXT, chatbot_id TEXT, search_text TEXT, updated_at TEXT,
    generation INTEGER, edited INTEGER, saved INTEGER, config_hash TEXT, settled_hash TEXT, status TEXT, engine TEXT,
    codes TEXT, passages_hash TEXT, decided INTEGER, decision TEXT, announced INTEGER
);
CREATE INDEX IF NOT EXISTS chatbots_by_tenant ON chatbots (tenant_id, status, id);
CREATE INDEX IF NOT EXISTS chatbots_by_status ON chatbots (status, id);
CREATE INDEX IF NOT EXISTS chatbots_by_passages ON chatbots (passages_hash, id);
CREATE INDEX IF NOT EXISTS chatbots_by_announcement ON chatbots (announced);

CREATE TABLE IF NOT EXISTS history (
    id TEXT PRIMARY KEY, revision INTEGER, tenant_id TEXT, chatbot_id TEXT, config_hash TEXT, first_seen TEXT,
    position TEXT, status TEXT, raw TEXT
);
CREATE INDEX IF NOT EXISTS history_by_chatbot ON history (tenant_id, chatbot_id, position);

CREATE TABLE IF NOT EXISTS configs (
    id TEXT PRIMARY KEY, revision INTEGER, tenant_id TEXT, chatbot_id TEXT, config_hash TEXT, cache_version TEXT,
    checks_version INTEGER, status TEXT, engine TEXT, decided INTEGER, config TEXT, outcome TEXT, seal TEXT,
    work_id TEXT
);

CREATE TABLE IF NOT EXISTS work (
    id TEXT PRIMARY KEY, revision INTEGER, tenant_id TEXT, instruction_hash TEXT, cache_version TEXT, holder TEXT,
    work_id TEXT, outcome TEXT, seal TEXT
);

CREATE TABLE IF NOT EXISTS api_keys (
    id TEXT PRIMARY KEY, revision INTEGER, key_id TEXT, secret_hash TEXT, cookie_secret TEXT, state TEXT, role TEXT,
    tenant_id TEXT, name TEXT, created_at TEXT, revoked_at TEXT
);
"""

TRACK_PURGES_USE_AND_EVENTS = """
ALTER TABLE chatbots ADD COLUMN purges INTEGER DEFAULT 0;
ALTER TABLE history ADD COLUMN purges INTEGER DEFAULT 0;
ALTER TABLE history ADD COLUMN instruction_hash TEXT;
ALTER TABLE history ADD COLUMN loaded_on TEXT;
CREATE TABLE upkeep (task TEXT PRIMARY KEY);

ALTER TABLE chatbots ADD COLUMN follows_loads INTEGER DEFAULT 0;
ALTER TABLE chatbots ADD COLUMN earlier_decisions TEXT;
ALTER TABLE chatbots ADD COLUMN copied_from TEXT;
ALTER TABLE chatbots ADD COLUMN last_event TEXT;
ALTER TABLE chatbots ADD COLUMN last_event_revision INTEGER DEFAULT 0;
CREATE TABLE events (
    id TEXT PRIMARY KEY, revision INTEGER, tenant_id TEXT, chatbot_id TEXT, number INTEGER, purges INTEGER, event TEXT
);
"""

SCRIPTS = (
    ("Create the tables and their indexes", CREATE_TABLES),
    ("Add what purging, pruning and the history of changes need", TRACK_PURGES_USE_AND_EVENTS),
)
