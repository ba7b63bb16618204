package dev.pghush.lab;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.api.FuzzedDataProvider;
import com.code_intelligence.jazzer.junit.FuzzTest;
import dev.pghush.core.count.Books;
import dev.pghush.core.count.LabelSets;
import dev.pghush.core.count.Measure;
import dev.pghush.core.internal.ProxyHeader;
import dev.pghush.core.internal.memory.Budget;
import dev.pghush.core.internal.session.LoopContext;
import dev.pghush.core.internal.session.Session;
import dev.pghush.core.internal.session.Workspace;
import dev.pghush.core.internal.sql.Dialect;
import dev.pghush.core.internal.sql.Statement;
import dev.pghush.core.internal.sql.StatementCache;
import dev.pghush.core.internal.sql.StatementReader;
import dev.pghush.core.internal.traffic.TrafficReport;
import dev.pghush.core.internal.traffic.TrafficTable;
import dev.pghush.core.policy.Cidr;
import dev.pghush.core.policy.Field;
import dev.pghush.core.policy.SessionIdentity;
import dev.pghush.core.policy.Severity;
import dev.pghush.core.policy.Suppression;
import dev.pghush.core.policy.Trim;
import dev.pghush.core.policy.Verdict;
import dev.pghush.core.protocol.ClientEncoding;
import dev.pghush.core.protocol.NoticeTrimmer;
import dev.pghush.core.protocol.NoticeView;
import dev.pghush.core.protocol.ProtocolException;
import dev.pghush.core.protocol.StartupMessage;
import dev.pghush.core.protocol.StartupPacket;
import dev.pghush.rules.internal.config.ConfigException;
import dev.pghush.rules.syntax.Rate;
import dev.pghush.rules.syntax.Units;
import dev.pghush.rules.text.CallStack;
import dev.pghush.rules.text.SqlText;
import dev.pghush.rules.text.Template;
import dev.pghush.rules.text.TextPattern;
import dev.pghush.server.analyze.Analysis;
import dev.pghush.server.analyze.LogFiles;
import dev.pghush.server.config.Addresses;
import dev.pghush.server.config.ConfigSource;
import dev.pghush.server.config.Settings;
import dev.pghush.server.exec.Baseline;
import dev.pghush.server.report.OffenderRow;
import dev.pghush.server.report.Offenders;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;

/** Each build replays the inputs in ParserFuzzTestInputs. CONTRIBUTING.md says how to search for more. */
class ParserFuzzTest {
    private static final InetAddress CLIENT = InetAddress.getLoopbackAddress();

    @FuzzTest(maxDuration = "10m")
    void startupPacket(byte[] input) {
        ByteBuf in = Unpooled.wrappedBuffer(input);
        try {
            if (StartupPacket.read(in) instanceof StartupMessage message) {
                assertThat(ByteBufUtil.getBytes(message.encode())).isEqualTo(Arrays.copyOf(input, in.readerIndex()));
                message.muted(Severity.WARNING).ifPresent(muted -> {
                    StartupMessage again = (StartupMessage) StartupPacket.read(muted.encode());
                    assertThat(again.identity(CLIENT)).isEqualTo(message.identity(CLIENT));
                    assertThat(again.replication()).isEqualTo(message.replication());
                    assertThat(again.muted(Severity.WARNING)).isEmpty();
                });
            }
        } catch (ProtocolException refused) {
            assertThat(refused).hasMessageContaining("start-up packet");
        }
    }

    @FuzzTest(maxDuration = "10m")
    void proxyHeader(byte[] input) {
        ByteBuf in = Unpooled.wrappedBuffer(input);
        ProxyHeader header;
        try {
            header = ProxyHeader.read(in);
        } catch (ProtocolException refused) {
            assertThat(refused).hasMessageStartingWith("its PROXY header is malformed: ");
            return;
        }
        int length = in.readerIndex();
        if (header == null) {
            assertThat(length).isZero();
            assertThat(input.length).isLessThan(ProxyHeader.MAX_BYTES);
        } else {
            assertThat(ProxyHeader.read(Unpooled.wrappedBuffer(input, 0, length)))
                    .isEqualTo(header);
            assertThat(ProxyHeader.read(Unpooled.wrappedBuffer(input, 0, length - 1)))
                    .isNull();
        }
    }

    /** The first line is the {@code log_line_prefix} if it begins with a percent sign. */
    @FuzzTest(maxDuration = "10m")
    void serverLog(byte[] input) throws IOException, ConfigException {
        String first = new String(input, UTF_8).lines().findFirst().orElse("");
        Settings settings = new ConfigSource(null, Map.of(), Map.of()).load();
        Analysis analysis = new Analysis(
                settings, settings.live().routes().get(0), first.startsWith("%") ? first : null, ISO_8859_1);
        Path file = Files.write(Files.createTempFile("pghush-", ".log"), input);
        try {
            analysis.read(new LogFiles(List.of(file.toString())), true, bytes -> {});
        } catch (IOException refused) {
            assertThat(refused).hasMessageStartingWith("cannot read ");
        } finally {
            Files.delete(file);
        }
        assertThat(analysis.notices().bytes())
                .isBetween(analysis.remoteNotices().bytes(), analysis.logBytes());
        assertThat(Offenders.of(analysis.report()).offenders().stream()
                        .mapToLong(OffenderRow::notices)
                        .sum())
                .isEqualTo(analysis.notices().events());
        assertThat(analysis.repeatedLines(1).stream()
                        .mapToLong(row -> row.logBytes())
                        .sum())
                .isLessThanOrEqualTo(analysis.logBytes());
        assertThat(analysis.json(1)).contains("log_bytes");
    }

    @FuzzTest(maxDuration = "10m")
    void baseline(byte[] input) throws IOException {
        String written;
        try {
            written = Baseline.parse(new String(input, UTF_8), "file").text();
        } catch (IOException refused) {
            assertThat(refused).hasMessageStartingWith("file");
            return;
        }
        assertThat(Baseline.parse(written, "file").text().lines())
                .containsExactlyInAnyOrderElementsOf(written.lines().toList());
    }

    @FuzzTest(maxDuration = "10m")
    void frames(FuzzedDataProvider data) {
        int piece = data.consumeInt(1, 40);
        byte[] fromClient = data.consumeBytes(data.consumeInt(0, 60));
        byte[] fromServer = data.consumeRemainingAsBytes();
        assertThat(relay(fromClient, fromServer, piece)).isEqualTo(relay(fromClient, fromServer, Integer.MAX_VALUE));
    }

    @FuzzTest(maxDuration = "10m")
    void noticeFields(FuzzedDataProvider data) {
        Charset charset = ClientEncoding.named(data.pickValue(List.of(
                "UTF8", "SJIS", "EUC_KR", "GB18030", "WIN1251", "MULE_INTERNAL", "LATIN6", "UHC", "EUC_JIS_2004")));
        Trim trim = new Trim("rule", Set.of(data.pickValue(Trim.Part.values())), data.consumeInt(8, 40), false);
        int unseen = data.consumeInt(0, 1);
        byte[] body = data.consumeRemainingAsBytes();
        NoticeView view =
                new NoticeView().wrap(Unpooled.wrappedBuffer(body), 0, body.length, 5 + body.length + unseen, charset);
        assertThat(view.source()).isNotNull();
        for (Field field : Field.values()) {
            assertThat(Objects.toString(view.text(field), "").length()).isLessThanOrEqualTo(view.wireBytes(field));
        }
        byte[] trimmed = NoticeTrimmer.trim(body, trim, charset);
        NoticeView after =
                new NoticeView().wrap(Unpooled.wrappedBuffer(trimmed), 0, trimmed.length, 5 + trimmed.length, charset);
        assertThat(after.wireBytes(Field.MESSAGE)).isLessThanOrEqualTo(trim.truncate() + 2);
        assertThat(NoticeTrimmer.trim(trimmed, trim, charset)).isEqualTo(trimmed);
    }

    @FuzzTest(maxDuration = "10m")
    void context(byte[] input) {
        String text = text(input);
        for (CallStack stack = new CallStack().reset(text); stack.next(); ) {
            assertThat(stack.name()).hasSizeBetween(1, 63).isSubstringOf(text);
            assertThat(stack.line()).isNotNegative();
        }
        assertThat(SqlText.withoutLiterals("select '" + text.replace("'", "''") + "'"))
                .isEqualTo("select ?");
        assertThat(SqlText.withoutLiterals(text).length()).isLessThanOrEqualTo(text.length() + 3);
    }

    /** Any bytes are read alike in any pieces, and no bytes in a literal or a comment change what is shown before it. */
    @FuzzTest(maxDuration = "10m")
    void sql(FuzzedDataProvider data) {
        Dialect dialect = new Dialect(data.consumeBoolean(), data.pickValue(List.of("UTF8", "SJIS", "GB18030")));
        int piece = data.consumeInt(1, 9);
        byte[] input = data.consumeRemainingAsBytes();
        Statement whole = statement(input, dialect, Integer.MAX_VALUE);
        Statement chopped = statement(input, dialect, piece);
        assertThat(List.of(chopped.id(), chopped.text(), chopped.commands(), chopped.tags()))
                .isEqualTo(List.of(whole.id(), whole.text(), whole.commands(), whole.tags()));
        String secret = text(input).replaceAll("[^\\p{ASCII}]", "");
        String quoted = (dialect.backslashEscapes() ? secret.replace("\\", "\\\\") : secret).replace("'", "''");
        String sql = "select '" + quoted + "' /* " + secret.replace("/", "") + " */, $tag$" + secret.replace("$tag", "")
                + " $tag$";
        if (!secret.replace("$tag", "").contains("$tag")) {
            assertThat(statement(sql.getBytes(UTF_8), dialect, piece).text()).isIn("select ? , ?", "select ...");
        }
    }

    private static Statement statement(byte[] sql, Dialect dialect, int piece) {
        StatementReader reader = new StatementReader();
        reader.start(dialect, false);
        for (long at = 0; at < sql.length; at += piece) {
            reader.read(sql, (int) at, (int) Math.min(sql.length, at + piece));
        }
        return reader.finish(new StatementCache(new Budget(1 << 20)), ISO_8859_1);
    }

    @FuzzTest(maxDuration = "10m")
    void templates(byte[] input) {
        String message = text(input);
        TextPattern pattern = new TextPattern(Template.of(message).regex());
        assertThat(pattern.foundIn(message, 0)).isTrue();
        assertThat(Template.hash(CharBuffer.wrap(message))).isEqualTo(Template.hash(message));
    }

    @FuzzTest(maxDuration = "10m")
    void patterns(FuzzedDataProvider data) {
        String text = text(data.consumeBytes(8));
        String regex = text(data.consumeRemainingAsBytes());
        TextPattern pattern;
        try {
            pattern = new TextPattern(regex);
        } catch (IllegalArgumentException refused) {
            assertThat(refused).hasMessageContaining("pattern");
            return;
        }
        assertThat(pattern.foundIn(text, 0))
                .isEqualTo(com.google.re2j.Pattern.compile(regex).matcher(text).find());
    }

    @FuzzTest(maxDuration = "10m")
    void ratesAndAddresses(byte[] input) {
        String text = text(input);
        parsed(text, Rate::parse).ifPresent(rate -> {
            assertThat(rate.nanosEach()).isPositive();
            assertThat(Math.multiplyExact(rate.nanosEach(), rate.defaultBurst()))
                    .isPositive();
        });
        parsed(text, Units::size).ifPresent(size -> assertThat(size).isPositive());
        parsed(text, Units::duration)
                .ifPresent(time -> assertThat(time.toNanos()).isNotNegative());
        parsed(text, Cidr::parse)
                .ifPresent(range -> assertThat(Cidr.anyOf(List.of(range)).test(range.network()))
                        .isTrue());
        parsed(text, typed -> Addresses.tcp(typed, 1))
                .ifPresent(address ->
                        assertThat(Addresses.parse(address.toString(), 2)).isEqualTo(address));
    }

    @FuzzTest(maxDuration = "10m")
    void configurationFile(byte[] input) throws IOException {
        Path file = Files.write(Files.createTempFile("pghush", ".conf"), input);
        try {
            assertThat(new ConfigSource(file, Map.of(), Map.of()).load().rules().rules())
                    .doesNotContainNull();
        } catch (ConfigException refused) {
            assertThat(refused.problems()).isNotEmpty();
        } finally {
            Files.delete(file);
        }
    }

    private static <T> Optional<T> parsed(String text, Function<String, T> parser) {
        try {
            return Optional.of(parser.apply(text));
        } catch (IllegalArgumentException refused) {
            assertThat(refused).isNotInstanceOf(NumberFormatException.class);
            return Optional.empty();
        }
    }

    /** No text on the wire has a NUL. */
    private static String text(byte[] bytes) {
        return new String(bytes, UTF_8).replace('\0', ' ');
    }

    /** What both sides get and what is counted, under a policy that suppresses, trims and passes by a notice's size. */
    private static List<Object> relay(byte[] fromClient, byte[] fromServer, int piece) {
        List<Verdict> verdicts = List.of(
                Verdict.PASS,
                new Verdict(new Suppression("drop", true, 0, 2), null, List.of()),
                new Verdict(null, null, List.of(new Trim("trim", Set.of(Trim.Part.CONTEXT), 8, false))));
        Books books = new Books();
        ByteBuf toClient = Unpooled.buffer();
        ByteBuf toServer = Unpooled.buffer();
        Budget budget = new Budget(1 << 24);
        // By this clock each turn is over at its first notice.
        Workspace loop = new Workspace(budget, budget.allocator(), () -> Long.MAX_VALUE);
        loop.countTraffic(new TrafficTable(1 << 20, 2, name -> true), new LabelSets(1));
        Session session = new Session(
                new LoopContext(
                        loop,
                        SessionIdentity.DEFAULT_ROUTE,
                        view -> (notice, now) -> verdicts.get(notice.wireBytes() % 3),
                        books.ledger(),
                        new LabelSets(1),
                        32),
                (StartupMessage) StartupPacket.read(Unpooled.wrappedBuffer(new byte[] {0, 0, 0, 9, 0, 3, 0, 0, 0})),
                CLIENT,
                true,
                new Session.Link() {
                    @Override
                    public void toClient(ByteBuf bytes) {
                        toClient.writeBytes(bytes);
                        bytes.release();
                    }

                    @Override
                    public void toUpstream(ByteBuf bytes) {
                        toServer.writeBytes(bytes);
                        bytes.release();
                    }
                });
        String failure = "";
        try {
            session.takeTurn(Unpooled.wrappedBuffer(new byte[] {'R', 0, 0, 0, 8, 0, 0, 0, 0, 'Z', 0, 0, 0, 5, 'I'}), 0);
            feed(fromClient, piece, bytes -> session.fromClient(bytes, 0));
            feed(fromServer, piece, bytes -> {
                while (bytes.isReadable()) {
                    session.takeTurn(bytes, 0);
                }
            });
        } catch (ProtocolException e) {
            failure = e.getMessage();
        }
        session.close(null);
        assertThat(budget.used()).isZero();
        long suppressed = books.total(Measure.SUPPRESSED).bytes();
        assertThat(books.total(Measure.RECEIVED).bytes()
                        + books.total(Measure.INJECTED).bytes())
                .isEqualTo(books.total(Measure.FORWARDED).bytes() + suppressed);
        assertThat(books.total(Measure.RULE_ERRORS).events()).isZero();
        assertThat(ByteBufUtil.hexDump(fromClient)).startsWith(ByteBufUtil.hexDump(toServer));
        TrafficReport.Totals totals = loop.traffic().totals();
        assertThat(totals.bytes())
                .isEqualTo(books.total(Measure.UPSTREAM_RECEIVED).bytes())
                .isEqualTo(totals.statementBytes()
                        + totals.startupBytes()
                        + totals.betweenStatementsBytes()
                        + totals.unlistedBytes());
        return List.of(toClient, toServer, failure, suppressed, loop.traffic());
    }

    private static void feed(byte[] bytes, int piece, Consumer<ByteBuf> reader) {
        for (long at = 0; at < bytes.length; at += piece) {
            reader.accept(Unpooled.copiedBuffer(bytes, (int) at, (int) Math.min(piece, bytes.length - at)));
        }
    }
}
