package dev.pghush.rules.match;

import dev.pghush.core.policy.Field;
import dev.pghush.core.policy.SessionIdentity;
import dev.pghush.rules.text.TextPattern;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** One value of a match key, compiled. It tests either the session or the notice, and terms that read alike are equal. */
public final class Term {
    private final String text;
    final Predicate<SessionIdentity> session;
    private final Predicate<Subject> notice;

    /** Where the pattern is searched, if there is one. */
    private final Field field;

    final @Nullable TextPattern pattern;

    private Term(
            String text,
            Predicate<SessionIdentity> session,
            Predicate<Subject> notice,
            Field field,
            @Nullable TextPattern pattern) {
        this.field = field;
        this.text = text;
        this.session = session;
        this.notice = notice;
        this.pattern = pattern;
    }

    static Term onSession(String text, Predicate<SessionIdentity> test) {
        return new Term(text, test, subject -> test.test(subject.session().identity()), Field.MESSAGE, null);
    }

    static Term onNotice(String text, Predicate<Subject> test) {
        return new Term(text, who -> true, test, Field.MESSAGE, null);
    }

    static Term onText(String text, Field field) {
        TextPattern pattern = new TextPattern(text);
        return new Term(text, who -> true, subject -> false, field, pattern);
    }

    /** Long lists of rules are mostly patterns, and a direct call for those is much quicker than one more lambda. */
    boolean holds(Subject subject) {
        return pattern != null ? subject.has(field, pattern) : notice.test(subject);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Term term && text.equals(term.text);
    }

    @Override
    public int hashCode() {
        return text.hashCode();
    }

    @Override
    public String toString() {
        return text;
    }
}
