-- The store: an agent's tasks and sessions. It is in the world's file, unless AGENT_STORE names another.

-- A task is what the caller sees: one request and what became of it.

CREATE TABLE tasks (
    id         TEXT PRIMARY KEY,
    owner      TEXT NOT NULL,  -- The verified caller, or '' where nobody is verified.
    context_id TEXT NOT NULL,
    state      TEXT NOT NULL,
    updated_ns INTEGER NOT NULL,
    task       TEXT NOT NULL   -- A2A 1.0 JSON, as GetTask returns it.
);
CREATE INDEX tasks_by_owner ON tasks (owner, updated_ns, id);
CREATE INDEX tasks_by_context ON tasks (owner, context_id, updated_ns, id);
CREATE INDEX tasks_by_state ON tasks (state);

-- A session is what the model sees: the conversation that the tasks of one context share.
-- Callers choose context ids, so the owner is part of the key.

CREATE TABLE sessions (
    owner       TEXT NOT NULL,
    id          TEXT NOT NULL,  -- The tasks' context id.
    tokens_used INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (owner, id)
);

CREATE TABLE session_messages (
    id         INTEGER PRIMARY KEY,
    owner      TEXT NOT NULL,
    session_id TEXT NOT NULL,
    task_id    TEXT NOT NULL REFERENCES tasks,
    role       TEXT NOT NULL,
    message    TEXT NOT NULL,  -- Chat completions JSON, as the model is sent it.
    FOREIGN KEY (owner, session_id) REFERENCES sessions
);
CREATE INDEX session_messages_by_session ON session_messages (owner, session_id);
