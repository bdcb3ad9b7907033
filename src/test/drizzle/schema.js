const { integer, sqliteTable, text } = require("drizzle-orm/sqlite-core");

// SQLite cannot add NOT NULL in place, so drizzle-kit rebuilds the table, with a commit for each step.
exports.members = sqliteTable("members", {
  id: integer("id").primaryKey(),
  name: text("name").notNull(),
});
