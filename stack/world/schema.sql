-- The world. The tools read it, and only the agent's two guarded writes change it.

CREATE TABLE services (
    name        TEXT PRIMARY KEY,
    description TEXT NOT NULL,
    team        TEXT NOT NULL,
    status      TEXT NOT NULL CHECK (status IN ('healthy', 'degraded', 'down')),
    restarts    INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE runbooks (
    slug  TEXT PRIMARY KEY,
    title TEXT NOT NULL,
    body  TEXT NOT NULL
);

CREATE TABLE incidents (
    id          TEXT PRIMARY KEY,
    service     TEXT NOT NULL REFERENCES services,
    title       TEXT NOT NULL,
    severity    TEXT NOT NULL,
    status      TEXT NOT NULL CHECK (status IN ('open', 'investigating', 'resolved')),
    summary     TEXT NOT NULL,
    runbook     TEXT NOT NULL REFERENCES runbooks,
    opened_at   TEXT NOT NULL,
    resolved_at TEXT
);

CREATE TABLE logs (
    service TEXT NOT NULL REFERENCES services,
    ts      TEXT NOT NULL,
    level   TEXT NOT NULL,
    message TEXT NOT NULL
);
CREATE INDEX logs_by_service ON logs (service, ts);

CREATE TABLE changes (
    id      TEXT PRIMARY KEY,
    service TEXT NOT NULL REFERENCES services,
    ts      TEXT NOT NULL,
    kind    TEXT NOT NULL,
    summary TEXT NOT NULL
);

-- The audit log stays with the world, so that a write and its row are one transaction in one file.

CREATE TABLE audit_log (
    id              INTEGER PRIMARY KEY,
    schema_version  INTEGER NOT NULL,
    ts              TEXT NOT NULL,
    actor           TEXT NOT NULL,
    approved_by     TEXT NOT NULL,
    rationale       TEXT NOT NULL,
    context_summary TEXT NOT NULL,
    session_id      TEXT NOT NULL,
    invocation_id   TEXT NOT NULL,
    action          TEXT NOT NULL,
    target          TEXT NOT NULL,
    detail          TEXT NOT NULL,
    UNIQUE (invocation_id, action, target)
);

-- ROLLBACK, unlike ABORT, also gives up the write lock, so a refused attempt cannot block the agent.
CREATE TRIGGER audit_log_no_update BEFORE UPDATE ON audit_log
BEGIN SELECT RAISE(ROLLBACK, 'audit_log is append-only'); END;

CREATE TRIGGER audit_log_no_delete BEFORE DELETE ON audit_log
BEGIN SELECT RAISE(ROLLBACK, 'audit_log is append-only'); END;

-- INSERT OR REPLACE removes the old row without firing the delete trigger.
CREATE TRIGGER audit_log_no_replace BEFORE INSERT ON audit_log
WHEN EXISTS (
    SELECT 1 FROM audit_log
    WHERE id = NEW.id OR (invocation_id = NEW.invocation_id AND action = NEW.action AND target = NEW.target)
)
BEGIN SELECT RAISE(ROLLBACK, 'audit_log is append-only'); END;
