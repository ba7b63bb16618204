package dev.pghush.server.report;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.core.count.Books;
import dev.pghush.core.internal.Moment;
import dev.pghush.core.policy.Field;
import dev.pghush.core.policy.Phase;
import dev.pghush.core.policy.SessionIdentity;
import dev.pghush.core.policy.Severity;
import dev.pghush.core.policy.Source;
import dev.pghush.core.policy.Verdict;
import dev.pghush.rules.Example;
import dev.pghush.rules.Watcher;
import dev.pghush.rules.internal.tally.SiteSum;
import dev.pghush.rules.internal.tally.SiteTallies;
import dev.pghush.rules.match.Subject;
import dev.pghush.server.config.ConfigSource;
import java.net.InetAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;

/** Messages from random formats and random values, through attribution to the rule that is suggested. */
class AdviceTest {
    private static final List<String> WORDING = List.of(
            "importing", "customer", "row", "of", "done", "new", "skipped", "for", "can't", "größe", "обработка", "导入");
    private static final List<String> GLUE = List.of(" ", " ", " ", ": ", ", ", "=", " -> ");
    private static final List<String> FUNCTIONS =
            List.of("sync", "billing.sync", "search.sync", "load", "\"Odd name\"");

    /** Each value has "zq" in it, or is all digits, so that a rule can be searched for data. */
    private static final List<Function<Random, String>> VALUES = List.of(
            random -> name(random),
            random -> name(random) + " " + name(random) + (random.nextBoolean() ? "" : " " + name(random)),
            random -> name(random) + "@zq.example.org",
            random -> "10.0." + random.nextInt(256) + "." + random.nextInt(256),
            random -> "zq_" + name(random) + random.nextInt(100),
            random -> "\"" + name(random) + "\"",
            random -> String.valueOf(random.nextInt(1_000_000) - 1000),
            random -> new UUID(random.nextLong(), random.nextLong()).toString(),
            random -> "(" + random.nextInt() + "," + name(random) + ",\"" + name(random) + " zq\",zqland,f)",
            random -> "{\"id\": " + random.nextInt(99) + ", \"zq\": [\"" + name(random) + "\"], \"by\": \"zq\"}",
            random -> letters(random, 'а', 32) + " " + letters(random, 'א', 27),
            random -> letters(random, '一', 2000),
            random -> random.nextBoolean() ? "<NULL>" : name(random) + "\n" + name(random));

    private record Site(String function, int line, List<Function<Random, String>> parts) {
        String context() {
            return "PL/pgSQL function " + function + "(integer) line " + line + " at RAISE";
        }
    }

    @Property(seed = "1", tries = 120)
    void theTopSiteIsRightAndItsRuleTakesAllItsNoticesAndNoOthers(
            @ForAll long seed, @ForAll @IntRange(min = 1, max = 3) int loops) throws Exception {
        Random random = new Random(seed);
        List<Site> sites = new ArrayList<>();
        while (sites.size() < 8) {
            sites.add(new Site(pick(random, FUNCTIONS), 3 + sites.size(), format(random)));
        }
        Site top = pick(random, sites);
        List<Example> notices = new ArrayList<>();
        for (Site site : sites) {
            Stream.generate(() -> notice(site, random))
                    .limit(site.equals(top) ? 400 : 1 + random.nextInt(30))
                    .forEach(notices::add);
        }
        Collections.shuffle(notices, random);
        Predicate<Example> ofTop = notice -> top.context().contentEquals(notice.text(Field.CONTEXT));

        SiteSum first = attribute(notices, loops).get(0);
        assertThat(first.site().place()).isEqualTo(top.function.replace("\"", "") + ":" + top.line);
        assertThat(first.counts().bytes())
                .isEqualTo(notices.stream()
                        .filter(ofTop)
                        .mapToLong(Example::wireBytes)
                        .sum());

        String rule = Advice.of(first, false).rule().orElseThrow().hocon();
        assertThat(rule).doesNotContain("zq");
        Predicate<Subject> matches = new ConfigSource(null, Map.of("PGHUSH_RULES", "[" + rule + "]"), Map.of())
                .load()
                .rules()
                .rules()
                .get(0)
                .match()
                .noticeTest();
        Subject subject = new Subject();
        for (Example notice : notices) {
            assertThat(matches.test(subject.bind(notice, notice)))
                    .as("%s on %s", rule, notice.texts())
                    .isEqualTo(ofTop.test(notice));
        }
    }

    /** Each thread is a loop, and gets its part of the notices. */
    private static List<SiteSum> attribute(List<Example> notices, int loops) throws InterruptedException {
        SiteTallies tallies = new SiteTallies(List.of(), 10, loops);
        Watcher watcher = tallies.watcher(new Books());
        for (int loop = 0; loop < loops; loop++) {
            List<Example> part = notices.subList(notices.size() * loop / loops, notices.size() * (loop + 1) / loops);
            Thread thread = new Thread(
                    () -> part.forEach(notice -> watcher.open(notice).settled(notice, Verdict.PASS, 0, 0, 0)));
            thread.start();
            thread.join();
        }
        return SiteSum.of(tallies.ranking(Moment.now(), Duration.ZERO));
    }

    private static List<Function<Random, String>> format(Random random) {
        List<Function<Random, String>> parts = new ArrayList<>();
        for (int left = 1 + random.nextInt(6); left > 0; left--) {
            String word = pick(random, WORDING);
            String glue = left > 1 ? pick(random, GLUE) : "";
            parts.add(random.nextInt(5) < 2 ? pick(random, VALUES) : any -> word);
            parts.add(any -> glue);
        }
        return parts;
    }

    private static Example notice(Site site, Random random) {
        String message = site.parts.stream().map(part -> part.apply(random)).collect(joining());
        return new Example(
                Severity.NOTICE,
                Source.RAISE,
                Map.of(Field.MESSAGE, message, Field.CONTEXT, site.context()),
                Phase.STATEMENT,
                new SessionIdentity("user" + random.nextInt(2), "shop", "", InetAddress.getLoopbackAddress()),
                120 + message.length());
    }

    private static String name(Random random) {
        return letters(random, 'a', 26) + "zq";
    }

    private static String letters(Random random, char first, int alphabet) {
        return random.ints(2 + random.nextInt(5), first, first + alphabet)
                .mapToObj(Character::toString)
                .collect(joining());
    }

    private static <T> T pick(Random random, List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
