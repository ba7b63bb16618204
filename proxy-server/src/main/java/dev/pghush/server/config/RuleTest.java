package dev.pghush.server.config;

import static java.util.Objects.requireNonNullElse;

import dev.pghush.rules.Example;
import dev.pghush.rules.Explanation;
import dev.pghush.rules.internal.config.Block;
import dev.pghush.rules.internal.engine.Explainer;
import dev.pghush.rules.internal.site.SiteIds;
import dev.pghush.rules.syntax.Units;
import dev.pghush.rules.syntax.Words;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * A test that a file carries for its rules.
 *
 * @param nth which of a burst of equal notices the expectation is about
 * @param rule the rule that must decide, {@code none} for no rule, or null for any
 */
public record RuleTest(
        String name,
        String where,
        Example example,
        OptionalLong site,
        int nth,
        @Nullable String rule,
        Explanation.@Nullable Outcome verdict) {
    /** The most that {@code nth} can be. */
    public static final int MAX_NTH = 1_000_000;

    static RuleTest read(Block entry, LiveSettings settings) {
        return entry.readEntry(test -> of(test, settings));
    }

    private static RuleTest of(Block test, LiveSettings settings) {
        Block session = test.block("session");
        List<String> routes =
                settings.routes().stream().map(RouteSettings::name).toList();
        session.optional("route", name -> name)
                .filter(name -> settings.routed() && !routes.contains(name))
                .ifPresent(name ->
                        session.problem("route", "= \"" + name + "\" is no route; " + Words.choices(name, routes)));
        Block expect = test.block("expect");
        if (!expect.has("rule") && !expect.has("verdict")) {
            test.problem("expect", "needs a rule or a verdict, or the test could not fail");
        }
        Block notice = test.block("notice");
        return new RuleTest(
                test.required("name", text -> text, "\"skips are dropped\"").orElse(""),
                test.where(),
                Examples.read(notice, session),
                notice.get("site", text -> OptionalLong.of(SiteIds.parse(text)), OptionalLong.empty()),
                test.get("nth", text -> Units.count(text, 1, MAX_NTH), 1),
                expect.optional("rule", text -> text).orElse(null),
                expect.optional("verdict", text -> Words.parse(text, Explanation.Outcome.class))
                        .orElse(null));
    }

    /** Runs the test, and says what is wrong if it fails. */
    public Optional<String> failure(LiveSettings settings) {
        Explanation actual = Explainer.explain(settings.rules(example.identity().route()), example, site, nth);
        String actualRule = requireNonNullElse(actual.rule(), "none");
        if ((rule == null || rule.equals(actualRule)) && (verdict == null || verdict == actual.outcome())) {
            return Optional.empty();
        }
        return Optional.of(where + ": test \"" + name + "\" failed: expected " + describe(rule, verdict) + ", but got "
                + describe(actualRule, actual.outcome()));
    }

    private static String describe(@Nullable String rule, Explanation.@Nullable Outcome verdict) {
        return ((rule == null ? "" : "rule = " + rule) + (verdict == null ? "" : ", verdict = " + Words.of(verdict)))
                .replaceFirst("^, ", "");
    }
}
