package dev.pghush.lab;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.lab.wire.Frame;
import dev.pghush.lab.wire.Wire;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.FutureTask;
import java.util.function.Supplier;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DifferentialIT extends Rig {
    private static final List<String> STATEMENTS = List.of(
            "select flood(%d)",
            "select i, say('notice', 'between rows') from generate_series(1, %d) i",
            "select flood_then_fail(%d)",
            "select say('info', repeat('x', 900 * %d))",
            "select repeat('y', 3000 * %d)",
            "insert into chatty values (%d)",
            "copy (select i, say('warning', 'in copy') from generate_series(1, %d) i) to stdout",
            "begin -- %d",
            "commit -- %d",
            "rollback -- %d",
            "set application_name = 'a%d'",
            "syntax error %d",
            "-- %d");

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4, 5, 6})
    void randomTrafficIsTheSameThroughADroppingProxyButForTheNotices(long seed) throws Exception {
        String traffic = traffic(new Random(seed));
        List<Frame> direct = answers(POSTGRES.port(), traffic, seed);
        Hush proxy = proxy(DROP_ALL + (seed % 2 == 0 ? "\nupstream.tls.mode = require" : ""));
        List<Frame> proxied = answers(proxy.port(), traffic, seed);
        assertThat(proxied.stream().filter(frame -> frame.type() != 'N'))
                .containsExactlyElementsOf(
                        direct.stream().filter(frame -> frame.type() != 'N').toList());
        assertThat(proxy.admin().metric("pghush_notices_received_bytes_total"))
                .isEqualTo(noticeBytes(direct))
                .isGreaterThan(100_000);
        assertThat(proxy.admin().metric("pghush_notices_forwarded_bytes_total"))
                .isEqualTo(noticeBytes(proxied))
                .isLessThan(20_000);
    }

    private static String traffic(Random random) {
        Supplier<String> sql =
                () -> STATEMENTS.get(random.nextInt(STATEMENTS.size())).formatted(1 + random.nextInt(100));
        List<Frame> frames = new ArrayList<>();
        for (int i = 0; i < 150; i++) {
            switch (random.nextInt(5)) {
                case 0 -> frames.add(Frame.query(sql.get()));
                case 1 -> frames.add(Frame.query(sql.get() + "\n;" + sql.get() + "\n;" + sql.get()));
                case 2 ->
                    frames.addAll(List.of(
                            Frame.query("copy chatty (id) from stdin"),
                            new Frame('d', "1\n".repeat(random.nextInt(300)) + (random.nextInt(4) == 0 ? "bad\n" : "")),
                            random.nextInt(4) == 0 ? new Frame('f', "no\0") : new Frame('c', "")));
                default -> {
                    for (int queued = random.nextInt(4); queued >= 0; queued--) {
                        frames.addAll(List.of(
                                new Frame('P', "\0" + sql.get() + "\0\0\0"),
                                new Frame('B', "\0\0\0\0\0\0\0\0"),
                                new Frame('D', "P\0")));
                        frames.addAll(Collections.nCopies(
                                1 + random.nextInt(2), new Frame('E', "\0" + Frame.int32(random.nextInt(3) * 7))));
                    }
                    frames.add(new Frame('S', ""));
                }
            }
        }
        frames.add(new Frame('X', ""));
        return frames.stream().map(Frame::wire).collect(joining());
    }

    /** Sends everything as one pipeline, in random pieces. */
    private List<Frame> answers(int port, String traffic, long seed) throws Exception {
        Wire client = login(port);
        FutureTask<Void> writer = new FutureTask<>(() -> {
            Random random = new Random(seed);
            for (int at = 0, end; at < traffic.length(); at = end) {
                end = Math.min(traffic.length(), at + 1 + random.nextInt(200));
                client.send(traffic.substring(at, end));
            }
            return null;
        });
        new Thread(writer).start();
        List<Frame> frames = new ArrayList<>();
        for (List<Frame> answer = client.answer(); !answer.isEmpty(); answer = client.answer()) {
            frames.addAll(answer);
        }
        writer.get();
        return frames;
    }

    private static long noticeBytes(List<Frame> frames) {
        return frames.stream()
                .filter(frame -> frame.type() == 'N')
                .mapToLong(frame -> frame.wire().length())
                .sum();
    }
}
