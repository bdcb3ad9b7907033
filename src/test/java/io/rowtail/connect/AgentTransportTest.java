package io.rowtail.connect;

import org.junit.jupiter.api.Nested;

/** The connector's own tests once more, with an agent between it and the database. */
class AgentTransportTest {
    /** Has the {@link ConnectorFixture} start an agent. */
    interface ThroughAgent {}

    @Nested
    class Events extends EventsTest implements ThroughAgent {}

    @Nested
    class Types extends TypesTest implements ThroughAgent {}

    @Nested
    class SharedTypes extends SharedTypesTest implements ThroughAgent {}

    @Nested
    class Misfits extends MisfitsTest implements ThroughAgent {}

    @Nested
    class Masking extends MaskingTest implements ThroughAgent {}

    @Nested
    class Hiding extends HidingTest implements ThroughAgent {}

    @Nested
    class Approval extends ApprovalTest implements ThroughAgent {}

    @Nested
    class Migrations extends MigrationsTest implements ThroughAgent {}

    @Nested
    class Rebuilds extends RebuildsTest implements ThroughAgent {}

    @Nested
    class Resume extends ResumeTest implements ThroughAgent {}

    @Nested
    class Fleets extends FleetTest implements ThroughAgent {}

    @Nested
    class Tenants extends TenantsTest implements ThroughAgent {}

    @Nested
    class DroppedRecords extends DroppedRecordsTest implements ThroughAgent {}

    @Nested
    class DeltaColumns extends DeltaColumnsTest implements ThroughAgent {}

    @Nested
    class ExtensionTables extends ExtensionTablesTest implements ThroughAgent {}

    @Nested
    class Lag extends LagTest implements ThroughAgent {}

    @Nested
    class DebeziumSettings extends DebeziumSettingsTest implements ThroughAgent {}
}
