package dev.pghush.rules;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.core.count.Books;
import dev.pghush.core.count.LabelSets;
import dev.pghush.core.count.Measure;
import dev.pghush.core.policy.Trim;
import dev.pghush.core.protocol.BackendMessages;
import dev.pghush.core.protocol.StartupMessage;
import dev.pghush.core.protocol.StartupPacket;
import dev.pghush.core.session.ProxySession;
import dev.pghush.core.session.SessionContext;
import dev.pghush.rules.attribution.Attribution;
import dev.pghush.rules.limit.Action;
import dev.pghush.rules.limit.Scope;
import dev.pghush.rules.match.Match;
import dev.pghush.rules.match.MatchKey;
import dev.pghush.rules.syntax.Rate;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.buffer.UnpooledByteBufAllocator;
import java.net.InetAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

@SuppressWarnings("deprecation") // It also holds the released session to the books.
class BooksTest {
    private static final List<Action> ACTIONS = List.of(
            new Action.Pass(),
            new Action.Drop(),
            new Action.Sample(3),
            new Action.First(4, Scope.STATEMENT),
            new Action.First(40, Scope.GLOBAL),
            new Action.RateLimit(Rate.parse("9/s"), 3, Scope.SESSION),
            new Action.RateLimit(Rate.parse("1kB/s"), 900, Scope.USER),
            new Action.Dedupe(Action.Dedupe.By.TEMPLATE, Duration.ofSeconds(1), Scope.DATABASE));

    /** Adds up the notices that a client gets. */
    private static final class Client implements ProxySession.Link {
        final ByteBuf received = Unpooled.buffer();

        @Override
        public void toClient(ByteBuf bytes) {
            received.writeBytes(bytes);
            bytes.release();
        }

        @Override
        public void toUpstream(ByteBuf bytes) {
            bytes.release();
        }

        long noticeBytes() {
            long bytes = 0;
            while (received.isReadable()) {
                boolean notice = received.readByte() == 'N';
                int length = received.readInt();
                received.skipBytes(length - 4);
                bytes += notice ? length + 1 : 0;
            }
            return bytes;
        }
    }

    @Property(seed = "1", tries = 200)
    void theBooksBalanceForAnyRulesAndAnyTrafficAcrossReloads(@ForAll long seed) {
        Random random = new Random(seed);
        Books books = new Books();
        RuleEngine engine = new RuleEngine(rules(random), 2, books, List.of(new Attribution(List.of(), books, 5)));
        Client client = new Client();
        ProxySession session = new ProxySession(
                new SessionContext(new UnpooledByteBufAllocator(false), engine, books.ledger(), new LabelSets(5), 256),
                (StartupMessage) StartupPacket.read(
                        Unpooled.buffer().writeInt(9).writeInt(3 << 16).writeByte(0)),
                InetAddress.getLoopbackAddress(),
                true,
                client);
        ByteBuf stream = Unpooled.buffer().writeBytes(frame('R', "\0\0\0\0")).writeBytes(frame('Z', "I"));
        long sent = 0;
        for (int i = 0; i < 300; i++) {
            ByteBuf frame = random.nextInt(8) == 0
                    ? frame("CEZs".charAt(random.nextInt(4)), "I")
                    : frame(
                            'N',
                            "V" + (random.nextBoolean() ? "NOTICE" : "WARNING") + "\0Mrow "
                                    + "x".repeat(random.nextInt(300)) + "\0Wsomewhere\0Rexec_stmt_raise\0\0");
            sent += frame.getByte(0) == 'N' ? frame.readableBytes() : 0;
            stream.writeBytes(frame);
        }
        for (long now = 0; stream.isReadable(); now += random.nextInt(100_000_000)) {
            session.fromClient(frame('S', ""), now);
            session.fromUpstream(
                    stream.readRetainedSlice(Math.min(stream.readableBytes(), 1 + random.nextInt(600))), now);
            if (random.nextInt(10) == 0) {
                engine.load(rules(random));
            }
        }
        long forwarded = client.noticeBytes();
        assertThat(books.total(Measure.RECEIVED).bytes())
                .isEqualTo(sent)
                .isEqualTo(books.total(Measure.FUNCTION).bytes());
        assertThat(books.total(Measure.FORWARDED).bytes()).isEqualTo(forwarded);
        assertThat(sent + books.total(Measure.INJECTED).bytes())
                .isEqualTo(forwarded + books.total(Measure.SUPPRESSED).bytes());
        assertThat(books.total(Measure.RULE_ERRORS).events()).isZero();
    }

    private static RuleSet rules(Random random) {
        List<Rule> rules = new ArrayList<>();
        for (int i = random.nextInt(5); i > 0; i--) {
            rules.add(new Rule(
                    "r" + i,
                    new Match(new TreeMap<>(Map.of(
                            MatchKey.MIN_SIZE,
                            List.of(MatchKey.MIN_SIZE.term(String.valueOf(1 + 100 * random.nextInt(3))))))),
                    ACTIONS.get(random.nextInt(ACTIONS.size())),
                    mode(random),
                    random.nextBoolean(),
                    random.nextBoolean(),
                    random.nextBoolean() ? Set.of(Trim.Part.CONTEXT) : Set.of(),
                    random.nextBoolean() ? 50 : Rule.WHOLE,
                    random.nextInt(3),
                    random.nextBoolean(),
                    random.nextBoolean()));
        }
        return new RuleSet(rules, List.of(), mode(random), true, Duration.ofMillis(random.nextInt(200)));
    }

    private static Mode mode(Random random) {
        return random.nextInt(5) == 0 ? Mode.OBSERVE : Mode.ENFORCE;
    }

    private static ByteBuf frame(char type, String body) {
        return BackendMessages.frame((byte) type, body.getBytes(UTF_8));
    }
}
