package io.rowtail.threephase.stream;

import io.rowtail.RowtailException;
import io.rowtail.capture.Databases;
import io.rowtail.mapping.Survey;
import io.rowtail.support.Sql;
import io.rowtail.threephase.table.PhasedCatalog;
import io.rowtail.threephase.table.SqlSession;
import java.nio.file.Path;
import java.time.Duration;

/** Reads a three-phase table for a {@link Survey}, through a connection of its own that waits for the application. */
final class PhasedSurvey {
    private static final System.Logger LOG = System.getLogger(PhasedSurvey.class.getName());

    private PhasedSurvey() {}

    /** A database that cannot be read is passed over, as it stops only itself. */
    static void add(Path database, Survey survey) {
        try (Databases.Reservation unused = Databases.reserve(database);
                SqlSession session = new SqlSession(database, Duration.ofSeconds(2))) {
            session.read(new PhasedCatalog(session)::tables).values().stream()
                    .filter(table -> Sql.foldCase(table.table().name()).equals(Sql.foldCase(survey.table())))
                    .forEach(table -> table.forEachVersion(survey.reader()));
        } catch (RowtailException e) {
            LOG.log(System.Logger.Level.INFO, () -> "Choosing types without " + database + ": " + e.getMessage());
        }
    }
}
