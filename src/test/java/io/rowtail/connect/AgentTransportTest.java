package io.rowtail.connect;

import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** The connector's own tests once more, with an agent between it and the database. The slower ones run with {@code -Dagent.all}. */
class AgentTransportTest {
    private static final String ALL = "agent.all";

    /** Has the {@link ConnectorFixture} start an agent. */
    interface ThroughAgent {}

    @Nested
    class Events extends EventsTest implements ThroughAgent {}

    @Nested
    @EnabledIfSystemProperty(named = ALL, matches = ".*")
    class Types extends TypesTest implements ThroughAgent {}

    @Nested
    @EnabledIfSystemProperty(named = ALL, matches = ".*")
    class Misfits extends MisfitsTest implements ThroughAgent {}

    @Nested
    class Masking extends MaskingTest implements ThroughAgent {}

    @Nested
    @EnabledIfSystemProperty(named = ALL, matches = ".*")
    class Hiding extends HidingTest implements ThroughAgent {}

    @Nested
    @EnabledIfSystemProperty(named = ALL, matches = ".*")
    class Migrations extends MigrationsTest implements ThroughAgent {}

    @Nested
    class Resume extends ResumeTest implements ThroughAgent {}

    @Nested
    @EnabledIfSystemProperty(named = ALL, matches = ".*")
    class Fleets extends FleetTest implements ThroughAgent {}

    @Nested
    class DroppedRecords extends DroppedRecordsTest implements ThroughAgent {}

    @Nested
    class DeltaColumns extends DeltaColumnsTest implements ThroughAgent {}

    @Nested
    @EnabledIfSystemProperty(named = ALL, matches = ".*")
    class ExtensionTables extends ExtensionTablesTest implements ThroughAgent {}

    @Nested
    @EnabledIfSystemProperty(named = ALL, matches = ".*")
    class Lag extends LagTest implements ThroughAgent {}
}
