package io.rowtail.connect.config;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.kafka.common.config.ConfigDef;
import org.junit.jupiter.api.Test;

/** With {@code -Ddocs.update} this rewrites the generated part of the page. */
class ConfigurationDocsTest {
    private static final Path PAGE = Path.of("docs/configuration.md");
    private static final String MARKER =
            "<!-- The rest is generated: ./mvnw test -Dtest=ConfigurationDocsTest -Ddocs.update -->\n";

    @Test
    void pageListsTheSettingsAsTheyAreDefined() throws IOException {
        String page = Files.readString(PAGE);
        String expected = page.substring(0, page.indexOf(MARKER)) + MARKER + tables(Settings.definition());
        if (System.getProperty("docs.update") != null) {
            Files.writeString(PAGE, expected);
        }

        assertThat(Files.readString(PAGE)).isEqualTo(expected);
    }

    private static String tables(ConfigDef definition) {
        StringBuilder text = new StringBuilder();
        for (String group : definition.groups()) {
            text.append("\n## ").append(group).append("\n\n| Setting | Default | Meaning |\n|---|---|---|\n");
            for (ConfigDef.ConfigKey key : definition.configKeys().values()) {
                if (key.group.equals(group)) {
                    text.append("| `%s` | %s | %s |\n".formatted(key.name, defaultOf(key), key.documentation));
                }
            }
        }
        return text.toString();
    }

    private static String defaultOf(ConfigDef.ConfigKey key) {
        if (!key.hasDefault()) {
            return "required";
        }
        return key.defaultValue == null || key.defaultValue.equals("") ? "" : "`" + key.defaultValue + "`";
    }
}
