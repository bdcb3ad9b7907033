package io.rowtail.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ContractFileTest {
    @TempDir
    Path directory;

    @Test
    void writersThatRaceLoseNoUpdateAndKeepOtherSections() {
        ContractFile.in(directory, "a/b").update("other", String.class, none -> "kept");
        IntStream.range(0, 40)
                .parallel()
                .forEach(i -> ContractFile.in(directory, "a/b").update("count", Long.class, n -> n.orElse(0L) + 1));
        assertThat(ContractFile.in(directory, "a/b").read("count", Long.class)).contains(40L);
        assertThat(ContractFile.in(directory, "a/b").read("other", String.class))
                .contains("kept");
        assertThat(ContractFile.in(directory, "a").read("count", Long.class)).isEmpty();
    }

    @Test
    void aDamagedContractIsNotTakenForANewOne() throws Exception {
        ContractFile contract = ContractFile.in(directory, "orders");
        contract.update("count", Long.class, none -> 1L);
        for (String damage : new String[] {"", "{\"count\":", "[]", "{\"count\":{}}"}) {
            Files.writeString(contract.file(), damage);
            assertThatThrownBy(() -> contract.update("count", Long.class, any -> 2L))
                    .hasMessageContainingAll(contract.file().toString(), "damaged", "Restore it");
        }
    }
}
