package io.rowtail;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.Dependency;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Holds the arrows of docs/architecture.md, and what each package-info says is API. */
class ArchitectureTest {
    private static final String ROOT = "io.rowtail";
    private static final JavaClasses CLASSES = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages(ROOT);

    /**
     * What each package may use, besides itself, the root and support. {@code values} stands for the API types of format,
     * schema, diff and store, and {@code P:records} for the records and enums of package P.
     */
    private static final Map<String, List<String>> ARROWS = """
            format
            schema                format
            diff                  format schema
            live.files            format
            live.follow           format live.files
            live.wal              format live.files live.follow
            live.rollback         format live.files live.follow
            live                  format live.files live.follow live.wal live.rollback
            store                 format
            delta
            mapping               values
            contract
            selection             values schema mapping contract
            typing                values mapping contract selection
            capture.stream        values format schema diff store mapping selection capture:records
            capture.recording     format live.files live.follow live store capture.stream capture:records
            capture.decoding      format schema diff store selection capture.stream capture:records
            capture.engine        values format schema diff live store mapping selection capture.stream capture.recording capture.decoding capture:records
            capture.inspection    values format schema diff live selection capture.stream capture.decoding capture.engine capture:records
            capture               format schema diff live store capture.stream capture.engine capture.inspection
            threephase.table      values schema diff
            threephase.changeset  values schema delta threephase.table
            threephase.stream     values schema mapping selection capture.stream capture.decoding capture threephase.table
            threephase            values capture threephase.table threephase.changeset
            agent.protocol        values format mapping selection capture.stream capture.inspection capture
            agent.client          values mapping contract selection capture.stream capture.engine capture.inspection capture agent.protocol
            agent                 values store mapping contract selection capture.stream capture.engine capture.inspection capture agent.protocol
            connect.config        values mapping contract selection typing capture.stream capture.inspection capture threephase agent.protocol agent.client
            connect.record        values delta mapping contract selection typing capture.stream capture connect.config
            connect.metrics       values capture.stream capture connect.config connect.record:records
            connect.task          values selection capture.stream capture.engine capture.inspection capture threephase.stream agent.client connect.config connect.record connect.metrics
            connect.verify        values format diff store mapping contract selection typing capture.stream capture.decoding capture.engine capture agent.protocol agent.client connect.config connect.record
            connect               values delta agent.client connect.config connect.record connect.task
            replica               values schema diff capture.stream capture
            cli.source            values store selection capture.stream capture.engine capture.inspection capture agent.protocol agent.client
            cli.output            values schema diff capture.stream capture
            cli.doctor            values mapping contract selection typing capture.engine capture.inspection capture connect.config cli.source cli.output
            cli.command           values diff store contract selection capture.stream capture.engine capture.inspection capture threephase.table:records threephase agent.protocol agent.client agent connect.verify cli.source cli.output
            cli.replicate         values diff contract selection capture.stream capture.inspection capture agent.protocol agent.client replica cli.source cli.output cli.command
            cli                   cli.output cli.command cli.doctor cli.replicate
            """.lines()
            .map(line -> List.of(line.split(" +", -1)))
            .collect(Collectors.toMap(
                    words -> words.get(0), words -> words, (first, again) -> first, LinkedHashMap::new));

    private static final Set<String> API = CLASSES.stream()
            .map(JavaClass::getPackageName)
            .distinct()
            .flatMap(ArchitectureTest::declaredApi)
            .collect(Collectors.toSet());

    @Test
    void aPackageUsesOnlyThoseBelowIt() {
        assertThat(CLASSES.stream()
                        .flatMap(type -> type.getDirectDependenciesFromSelf().stream())
                        .filter(use -> !mayUse(
                                shortPackage(use.getOriginClass()),
                                use.getTargetClass().getBaseComponentType()))
                        .map(Dependency::getDescription))
                .isEmpty();
    }

    /** The engine makes the API's records, so only those may be used from an earlier line. */
    @Test
    void noArrowRunsBack() {
        List<String> earlier = new ArrayList<>(List.of("values", "capture:records"));
        ARROWS.forEach((user, used) -> {
            earlier.addAll(List.of(user, user + ":records"));
            assertThat(used).as(user).isSubsetOf(earlier);
        });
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

    @Test
    void onlyTheAgentKnowsItsServerAndMetricsLibraries() {
        noClasses()
                .that()
                .resideOutsideOfPackage("io.rowtail.agent")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("org.eclipse.jetty..", "io.prometheus..")
                .check(CLASSES);
    }

    @Test
    void noTwoClassesShareAName() {
        assertThat(CLASSES.stream().filter(JavaClass::isTopLevelClass).map(JavaClass::getSimpleName))
                .filteredOn(name -> !name.equals("package-info"))
                .doesNotHaveDuplicates();
    }

    @Test
    void theApiShowsNoInternalType() {
        assertThat(API).isNotEmpty().allMatch(CLASSES::contain);
        assertThat(CLASSES.stream()
                        .filter(type -> isApi(type) && type.getModifiers().contains(JavaModifier.PUBLIC))
                        .flatMap(type -> type.getMembers().stream())
                        .filter(member -> member.getModifiers().contains(JavaModifier.PUBLIC))
                        .flatMap(member -> member.getAllInvolvedRawTypes().stream())
                        .filter(type -> type.getName().startsWith(ROOT) && !isApi(type)))
                .isEmpty();
    }

    @Test
    void theLibraryPageNamesThePackageOfEachApiType() throws IOException {
        List<String> lines = Files.readAllLines(Path.of("docs/library.md"));
        assertThat(API)
                .map(CLASSES::get)
                .allSatisfy(type -> assertThat(lines)
                        .anyMatch(line -> line.contains("`" + type.getPackageName() + "`")
                                && line.contains("`" + type.getSimpleName() + "`")));
    }

    private static boolean mayUse(String user, JavaClass target) {
        if (!target.getPackageName().startsWith(ROOT + ".")) {
            return true;
        }
        String used = shortPackage(target);
        List<String> allowed = ARROWS.getOrDefault(user, List.of());
        return used.equals("support")
                || allowed.contains(used)
                || (allowed.contains(used + ":records") && (target.isRecord() || target.isEnum()))
                || (allowed.contains("values") && used.matches("format|schema|diff|store") && isApi(target));
    }

    private static String shortPackage(JavaClass type) {
        return type.getPackageName().replaceFirst(ROOT + "\\.?", "");
    }

    private static boolean isApi(JavaClass type) {
        return API.contains(type.getName().replaceFirst("\\$.*", ""));
    }

    /** The classes that a package-info lists after "API:". */
    private static Stream<String> declaredApi(String packageName) {
        try {
            String text =
                    Files.readString(Path.of("src/main/java", packageName.replace('.', '/'), "package-info.java"));
            return Pattern.compile("\\{@code[\\s*]+(\\w+)}")
                    .matcher(text.contains("API:") ? text.substring(text.indexOf("API:")) : "")
                    .results()
                    .map(name -> packageName + "." + name.group(1));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
