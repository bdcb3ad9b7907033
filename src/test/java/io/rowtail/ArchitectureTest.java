package io.rowtail;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Holds the arrows of docs/architecture.md. */
class ArchitectureTest {
    private static final JavaClasses CLASSES = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("io.rowtail");

    /** What the API's methods take, return and throw, and the quoting of their names. */
    private static final Set<String> VALUE_TYPES = Set.of(
            "Value",
            "Table",
            "Column",
            "Affinity",
            "Sql",
            "Change",
            "Row",
            "RowChange",
            "SchemaChange",
            "Position",
            "StoreBusyException",
            "StoreLostException");

    @ParameterizedTest
    @CsvSource({
        "format, ''",
        "schema, format",
        "diff, format schema",
        "wal, format",
        "store, format",
        "mapping, values",
        "capture, format schema diff wal store mapping",
        "delta, ''",
        "threephase, schema delta values",
        "connect, capture threephase delta mapping values",
        "cli, capture threephase mapping values"
    })
    void aPackageUsesOnlyThoseBelowIt(String name, String below) {
        List<String> allowed = List.of((name + " " + below).split(" ", -1));
        DescribedPredicate<JavaClass> forbidden = DescribedPredicate.describe("are not in " + allowed, target -> {
            String[] parts = target.getBaseComponentType().getName().split("[.$]", -1);
            return target.getPackageName().startsWith("io.rowtail.")
                    && !allowed.contains(parts[2])
                    && !(allowed.contains("values") && VALUE_TYPES.contains(parts[3]));
        });
        noClasses()
                .that()
                .resideInAPackage("io.rowtail." + name + "..")
                .should()
                .dependOnClassesThat(forbidden)
                .check(CLASSES);
    }

    @Test
    void onlyTheConnectorKnowsKafka() {
        noClasses()
                .that()
                .resideOutsideOfPackage("io.rowtail.connect..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("org.apache.kafka..", "org.slf4j..")
                .check(CLASSES);
    }
}
