package io.rowtail.live.rollback;

import io.rowtail.testing.Patches;
import java.io.IOException;
import java.util.Arrays;

/** Damages a rollback journal and reads it in two parts, as it grows. Nothing may be thrown: it simply ends at its damage. */
public final class RollbackFuzzer {
    private RollbackFuzzer() {}

    public static void fuzzerTestOneInput(byte[] input) throws IOException {
        if (input.length == 0) {
            return;
        }
        SampleJournal sample = SampleJournal.copy();
        byte[] whole = sample.journal().bytes;
        Patches.apply(input, 1, whole);
        RollbackJournal journal = sample.open();
        for (int length : new int[] {whole.length * (input[0] & 0xff) / 255, whole.length}) {
            sample.journal().bytes = Arrays.copyOf(whole, length);
            journal.hasTransaction();
            if (!journal.readOn(whole.length)) {
                throw new AssertionError("It read more records than there are bytes.");
            }
        }
        if (journal.pages().get(0) || journal.pages().length() - 1 > journal.originalPages()) {
            throw new AssertionError("An impossible page was passed on.");
        }
        byte[] page = new byte[SampleJournal.PAGE_SIZE];
        for (int number : journal.pages().stream().toArray()) {
            journal.read(number, page, 0);
        }
    }
}
