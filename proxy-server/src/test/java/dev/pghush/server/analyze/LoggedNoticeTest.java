package dev.pghush.server.analyze;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.core.policy.Field;
import dev.pghush.core.policy.Severity;
import dev.pghush.core.policy.Source;
import dev.pghush.core.policy.Trim;
import dev.pghush.core.protocol.NoticeTrimmer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class LoggedNoticeTest {
    private static final String CONTEXT = "PL/pgSQL function f() line 3 at RAISE";

    private final Entry entry = new Entry(EntryHeader.NONE, Level.NOTICE, "NOTICE");
    private final Random random = new Random(21);

    @Test
    void aNoticeHasNoFieldThatWasNotLogged() {
        entry.set(EntryPart.MESSAGE, "hello");
        entry.set(EntryPart.CONTEXT, CONTEXT);
        assertThat(notice().source()).isEqualTo(Source.RAISE);
        assertThat(Stream.of(Field.values()).filter(field -> notice().text(field) != null))
                .containsExactly(Field.MESSAGE, Field.CONTEXT);
    }

    @Test
    void aMessageBeyondWhatIsInspectedKeepsItsContextAndItsWeight() {
        entry.set(EntryPart.MESSAGE, "x".repeat(5000));
        entry.set(EntryPart.CONTEXT, CONTEXT);
        assertThat(notice().text(Field.MESSAGE)).hasSize(1024);
        assertThat(notice().text(Field.CONTEXT)).isEqualTo(CONTEXT);
        assertThat(notice().wireBytes()).isGreaterThan(5000);
    }

    @Test
    void itsWeightAndWhatTrimsSaveAreThoseOfTheMessageOnTheWire() {
        entry.set(EntryPart.LOCATION, "exec_stmt_raise, pl_exec.c:3891");
        for (int round = 0; round < 500; round++) {
            Stream.of(EntryPart.MESSAGE, EntryPart.DETAIL, EntryPart.HINT, EntryPart.QUERY, EntryPart.CONTEXT)
                    .forEach(part -> entry.set(part, text()));
            byte[] body = "SNOTICE\0VNOTICE\0C00000\0M%s\0D%s\0H%s\0q%s\0W%s\0Fpl_exec.c\0L3891\0Rexec_stmt_raise\0\0"
                    .formatted(
                            entry.get(EntryPart.MESSAGE),
                            entry.get(EntryPart.DETAIL),
                            entry.get(EntryPart.HINT),
                            entry.get(EntryPart.QUERY),
                            entry.get(EntryPart.CONTEXT))
                    .getBytes(UTF_8);
            assertThat(notice().wireBytes()).isEqualTo(5 + body.length);

            List<Trim> trims = List.of(trim(), trim());
            List<Integer> expected = new ArrayList<>();
            for (Trim trim : trims) {
                byte[] trimmed = NoticeTrimmer.trim(body, trim, UTF_8);
                if (trimmed.length < body.length) {
                    expected.add(body.length - trimmed.length);
                }
                body = trimmed;
            }
            List<Integer> savings = new ArrayList<>();
            notice().trim(trims, (trim, saved) -> savings.add(saved));
            assertThat(savings).as("round %d", round).isEqualTo(expected);
        }
    }

    private LoggedNotice notice() {
        return new LoggedNotice(entry, Severity.NOTICE, 1024);
    }

    private String text() {
        List<String> letters = List.of("a", "é", "語", "😀");
        return random.ints(1 + random.nextInt(30), 0, letters.size())
                .mapToObj(letters::get)
                .collect(Collectors.joining());
    }

    private Trim trim() {
        Set<Trim.Part> strip = Stream.of(Trim.Part.values())
                .filter(part -> random.nextInt(4) == 0)
                .collect(Collectors.toSet());
        return new Trim("r", strip, 8 + random.nextInt(80), true);
    }
}
