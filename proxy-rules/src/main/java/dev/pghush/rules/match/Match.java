package dev.pghush.rules.match;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.pghush.core.policy.SessionIdentity;
import dev.pghush.rules.syntax.Words;
import dev.pghush.rules.text.TextPattern;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** All of these keys must hold, each by any of its terms. */
public record Match(SortedMap<MatchKey, List<Term>> terms) {
    /** Whether the keys about the session hold. */
    public boolean fits(SessionIdentity who) {
        return terms.values().stream().allMatch(any -> any.stream().anyMatch(term -> term.session.test(who)));
    }

    /** A test of the keys about the notice, for a session that {@link #fits}. */
    public Predicate<Subject> noticeTest() {
        return terms.entrySet().stream()
                .filter(key -> !MatchKey.ofSessions().contains(key.getKey()))
                .map(key -> anyOf(key.getValue()))
                .reduce(Predicate::and)
                .orElse(subject -> true);
    }

    /** Its regular expressions. */
    public List<TextPattern> patterns() {
        return terms.values().stream()
                .flatMap(List::stream)
                .flatMap(term -> Stream.ofNullable(term.pattern))
                .toList();
    }

    /** The keys that do not hold for a notice. */
    public List<MatchKey> failing(Subject subject) {
        return terms.entrySet().stream()
                .filter(key -> !anyOf(key.getValue()).test(subject))
                .map(Map.Entry::getKey)
                .toList();
    }

    /** Whether this plainly holds for every notice for which another match holds. */
    public boolean covers(Match other) {
        return terms.entrySet().stream()
                .allMatch(key -> other.onlyAllows(
                        key.getKey(),
                        key.getValue().stream().map(Term::toString).toList()));
    }

    /** Whether the key is there, with no value but these. */
    public boolean onlyAllows(MatchKey key, List<String> values) {
        List<Term> any = terms.get(key);
        return any != null && any.stream().map(Term::toString).allMatch(values::contains);
    }

    /** A key with its values, as a file would have it. */
    public String describe(MatchKey key) {
        List<Term> any = requireNonNull(terms.get(key));
        return Words.of(key) + " = " + (any.size() == 1 ? any.get(0) : any);
    }

    @Override
    public String toString() {
        return terms.isEmpty()
                ? "every notice"
                : terms.keySet().stream().map(this::describe).collect(joining(", "));
    }

    private static Predicate<Subject> anyOf(List<Term> any) {
        if (any.size() == 1) {
            return any.get(0)::holds;
        }
        Term[] all = any.toArray(Term[]::new);
        return subject -> {
            for (Term term : all) {
                if (term.holds(subject)) {
                    return true;
                }
            }
            return false;
        };
    }
}
