package io.rowtail.connect;

/** What the databases of one task share. */
record TaskScope(
        ConnectorConfig config, Selection selection, SchemaCache schemas, Counters counters, WholeTransactions held) {

    static TaskScope of(ConnectorConfig config, boolean wholeTransactions) {
        return new TaskScope(
                config,
                new Selection(config),
                new SchemaCache(),
                new Counters(),
                new WholeTransactions(wholeTransactions, config.transactionMaxBytes()));
    }
}
