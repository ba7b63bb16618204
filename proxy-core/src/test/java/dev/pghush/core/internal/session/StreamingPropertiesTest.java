package dev.pghush.core.internal.session;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.core.count.Measure;
import dev.pghush.core.count.Series;
import dev.pghush.core.policy.SessionPolicy;
import dev.pghush.core.policy.Suppression;
import dev.pghush.core.policy.Trim;
import dev.pghush.core.policy.Verdict;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

class StreamingPropertiesTest {
    private static final List<Verdict> VERDICTS = List.of(
            Verdict.PASS,
            new Verdict(new Suppression("loud", true, 0, 3), null, List.of()),
            new Verdict(new Suppression("silent", false, 0, 0), "watcher", List.of()),
            new Verdict(null, null, List.of(new Trim("trim", Set.of(Trim.Part.CONTEXT), 40, false))));
    private static final SessionPolicy MIXED = (notice, now) -> VERDICTS.get(notice.wireBytes() % VERDICTS.size());

    @Provide
    Arbitrary<List<byte[]>> traffic() {
        Arbitrary<String> text =
                Arbitraries.strings().withCharRange('\1', '\377').ofMaxLength(3 * Harness.INSPECT);
        return Arbitraries.oneOf(
                        text.map(Frames::notice),
                        text.map(body -> Frames.frame('N', body)),
                        text.map(body -> Frames.frame('D', body)),
                        text.map(value -> Frames.frame('S', "application_name\0" + value + "\0")),
                        Arbitraries.of(
                                Frames.COMPLETE,
                                Frames.READY,
                                Frames.ERROR,
                                Frames.frame('s', ""),
                                Frames.frame('I', "")))
                .list()
                .ofMaxSize(30);
    }

    @Provide
    Arbitrary<List<Integer>> cuts() {
        return Arbitraries.oneOf(
                        Arbitraries.integers().between(1, 6),
                        Arbitraries.integers().between(1, 900))
                .list()
                .ofMinSize(1)
                .ofMaxSize(9);
    }

    @Property(seed = "1", tries = 400)
    void cuttingTheStreamAnywhereChangesNeitherOutputNorCounts(
            @ForAll("traffic") List<byte[]> frames, @ForAll("cuts") List<Integer> cuts) {
        assertThat(run(MIXED, frames, cuts)).isEqualTo(run(MIXED, frames, List.of(Integer.MAX_VALUE)));
    }

    @Property(seed = "2", tries = 200)
    void withoutRulesTheClientGetsEveryByte(
            @ForAll("traffic") List<byte[]> frames, @ForAll("cuts") List<Integer> cuts) {
        assertThat(run((notice, now) -> Verdict.PASS, frames, cuts).output)
                .isEqualTo(Unpooled.wrappedBuffer(Frames.concat(frames)));
    }

    @Property(seed = "3", tries = 200)
    void onlyNoticesChangeAndForwardedIsWhatTheClientGot(
            @ForAll("traffic") List<byte[]> frames, @ForAll("cuts") List<Integer> cuts) {
        Result result = run(MIXED, frames, cuts);
        List<byte[]> others = new ArrayList<>();
        long noticeBytes = 0;
        for (ByteBuf in = result.output; in.isReadable(); ) {
            byte[] frame = ByteBufUtil.getBytes(in.readSlice(1 + in.getInt(in.readerIndex() + 1)));
            if (frame[0] == 'N') {
                noticeBytes += frame.length;
            } else {
                others.add(frame);
            }
        }
        assertThat(others)
                .containsExactlyElementsOf(
                        frames.stream().filter(frame -> frame[0] != 'N').toList());
        assertThat(result.forwarded).isEqualTo(noticeBytes);
    }

    private record Result(ByteBuf output, Map<Series, List<Long>> counts, long forwarded) {}

    private static Result run(SessionPolicy policy, List<byte[]> frames, List<Integer> cuts) {
        byte[] stream = Frames.concat(frames);
        ByteBuf output = Unpooled.buffer();
        try (Harness harness = Harness.busy(policy)) {
            for (int at = 0, i = 0; at < stream.length; i++) {
                int length = Math.min(cuts.get(i % cuts.size()), stream.length - at);
                output.writeBytes(harness.server(Arrays.copyOfRange(stream, at, at + length)));
                at += length;
            }
            Map<Series, List<Long>> counts = new HashMap<>();
            harness.books
                    .totals()
                    .forEach((series, count) -> counts.put(series, List.of(count.events(), count.bytes())));
            return new Result(
                    output, counts, harness.books.total(Measure.FORWARDED).bytes());
        }
    }
}
