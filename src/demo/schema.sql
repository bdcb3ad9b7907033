-- The sample application's database, for bin/quickstart and docker-compose.yml.
PRAGMA journal_mode = WAL;
CREATE TABLE users (id INTEGER PRIMARY KEY, name TEXT NOT NULL, plan TEXT NOT NULL DEFAULT 'free');
CREATE TABLE orders (id INTEGER PRIMARY KEY, user_id INTEGER NOT NULL REFERENCES users, total REAL NOT NULL);
INSERT INTO users (name) VALUES ('Ada'), ('Grace');
