-- An insert, an update and a delete, each in a transaction of its own. It can run any number of times.
INSERT INTO orders (user_id, total) VALUES (1, 19.5);
UPDATE users SET plan = iif(plan = 'free', 'pro', 'free') WHERE id = 1;
DELETE FROM orders WHERE id = last_insert_rowid();
