package dev.pghush.server.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.typesafe.config.ConfigFactory;
import com.typesafe.config.ConfigValueFactory;
import dev.pghush.core.policy.Cidr;
import dev.pghush.core.policy.Field;
import dev.pghush.core.policy.Phase;
import dev.pghush.core.policy.SessionIdentity;
import dev.pghush.core.policy.Severity;
import dev.pghush.core.policy.Source;
import dev.pghush.core.protocol.FrameScanner;
import dev.pghush.rules.Example;
import dev.pghush.rules.internal.config.Block;
import dev.pghush.rules.internal.config.ConfigException;
import dev.pghush.rules.internal.config.Problems;
import dev.pghush.rules.match.MatchKey;
import dev.pghush.rules.syntax.Units;
import dev.pghush.rules.syntax.Words;
import java.net.InetAddress;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** Reads the made-up notices of a file's tests and of {@code pghush explain}, which have the same keys. */
public final class Examples {
    private static final String RAISE_LOCATION = "Fpl_exec.c\0L0000\0Rexec_stmt_raise\0";

    private Examples() {}

    /** Reads the options of {@code explain}, by their names without the dashes. */
    public static Example fromOptions(Map<String, String> options) throws ConfigException {
        Problems problems = new Problems();
        Block block = new Block(
                ConfigFactory.empty().root(),
                problems,
                key -> options.containsKey(key) ? ConfigValueFactory.fromAnyRef(options.get(key), "--" + key) : null);
        Example example = read(block, block);
        problems.throwIfAny();
        return example;
    }

    static Example read(Block notice, Block session) {
        Severity severity = notice.get("severity", MatchKey::severity, Severity.NOTICE);
        Map<Field, String> texts = new EnumMap<>(Field.class);
        texts.put(
                Field.SQLSTATE,
                notice.get("sqlstate", Examples::sqlState, severity == Severity.WARNING ? "01000" : "00000"));
        texts.put(Field.MESSAGE, notice.get("message", text -> text, ""));
        notice.optional("detail", text -> text).ifPresent(text -> texts.put(Field.DETAIL, text));
        Optional<Integer> line = notice.optional("line", text -> Units.count(text, 1, 1_000_000));
        notice.optional("function", name -> name)
                .or(() -> line.map(any -> "inline_code_block"))
                .ifPresent(name -> texts.put(Field.CONTEXT, frame(name, line.orElse(1))));
        notice.optional("context", text -> text)
                .ifPresent(text -> texts.merge(Field.CONTEXT, text, (inner, outer) -> inner + "\n" + outer));
        int bytes = FrameScanner.HEADER
                + 2 * (severity.name().length() + 2)
                + RAISE_LOCATION.length()
                + 1
                + texts.values().stream()
                        .mapToInt(text -> text.getBytes(UTF_8).length + 2)
                        .sum();
        String user = session.get("user", text -> text, "");
        return new Example(
                severity,
                notice.get("source", MatchKey::source, Source.RAISE),
                texts,
                notice.get("phase", text -> Words.parse(text, Phase.class), Phase.STATEMENT),
                new SessionIdentity(
                        user,
                        session.get("database", text -> text, user),
                        session.get("application", text -> text, ""),
                        session.get("client", text -> Cidr.parse(text).network(), InetAddress.getLoopbackAddress()),
                        session.get("route", text -> text, SessionIdentity.DEFAULT_ROUTE)),
                notice.get("size", text -> Units.size(text, 1, 1 << 30), bytes));
    }

    /** The line of CONTEXT for a function, which may have a schema, and a line behind a colon as top prints it. */
    private static String frame(String function, int line) {
        String[] parts = function.split(":(?=[0-9]{1,6}$)", 2);
        return "PL/pgSQL function \"" + parts[0].replaceFirst("(?<=.)\\.(?=.)", "\".\"") + "\"() line "
                + (parts.length > 1 ? parts[1] : line) + " at RAISE";
    }

    private static String sqlState(String text) {
        if (!text.matches("[0-9A-Za-z]{5}")) {
            throw new IllegalArgumentException("expected five characters, such as \"42P07\"");
        }
        return text.toUpperCase(Locale.ROOT);
    }
}
