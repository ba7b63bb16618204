package dev.pghush.rules.match;

import dev.pghush.core.policy.Cidr;
import dev.pghush.core.policy.Field;
import dev.pghush.core.policy.Phase;
import dev.pghush.core.policy.SessionIdentity;
import dev.pghush.core.policy.Severity;
import dev.pghush.core.policy.Source;
import dev.pghush.rules.internal.site.SiteIds;
import dev.pghush.rules.syntax.Units;
import dev.pghush.rules.syntax.Words;
import dev.pghush.rules.text.Glob;
import java.net.InetAddress;
import java.util.EnumSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;

/** The keys of a {@code match}. Those about the notice stand cheapest first. */
public enum MatchKey {
    USER,
    DATABASE,
    APPLICATION,
    CLIENT,
    SEVERITY,
    PHASE,
    MIN_SIZE,
    SOURCE,
    SQLSTATE,
    FUNCTION,
    LINE,
    MESSAGE,
    DETAIL,
    CONTEXT,
    ROUTE,
    SITE;

    /** The keys that are about the session rather than the notice. */
    public static Set<MatchKey> ofSessions() {
        return EnumSet.of(USER, DATABASE, APPLICATION, CLIENT, ROUTE);
    }

    /** Reads a severity as rules name it. */
    public static Severity severity(String word) {
        return Words.parse(word, EnumSet.range(Severity.DEBUG, Severity.WARNING));
    }

    /** Reads a source as rules name it. */
    public static Source source(String word) {
        return Words.parse(word, EnumSet.of(Source.RAISE, Source.SERVER));
    }

    /**
     * Compiles one value of this key.
     *
     * @throws IllegalArgumentException with what is allowed
     */
    public Term term(String value) {
        return switch (this) {
            case USER -> name(value, SessionIdentity::user);
            case DATABASE -> name(value, SessionIdentity::database);
            case APPLICATION -> name(value, SessionIdentity::application);
            case ROUTE -> name(value, SessionIdentity::route);
            case CLIENT -> {
                Predicate<InetAddress> range = Cidr.anyOf(List.of(Cidr.parse(value)));
                yield Term.onSession(value, who -> range.test(who.client()));
            }
            case SEVERITY -> {
                Severity severity = severity(value);
                yield Term.onNotice(
                        Words.of(severity), subject -> subject.notice().severity() == severity);
            }
            case PHASE -> {
                Phase phase = Words.parse(value, Phase.class);
                yield Term.onNotice(
                        Words.of(phase), subject -> subject.session().phase() == phase);
            }
            case MIN_SIZE -> {
                long bytes = Units.size(value);
                yield Term.onNotice(
                        Units.written((double) bytes),
                        subject -> subject.notice().wireBytes() >= bytes);
            }
            case SOURCE -> {
                Source source = source(value);
                yield Term.onNotice(
                        Words.of(source), subject -> subject.notice().source() == source);
            }
            case SQLSTATE -> sqlState(value.strip().toUpperCase(Locale.ROOT));
            case FUNCTION -> function(value);
            case LINE -> {
                int line = Units.count(value, 1, Integer.MAX_VALUE);
                yield Term.onNotice(String.valueOf(line), subject -> subject.atLine(line));
            }
            case SITE -> {
                long id = SiteIds.parse(value);
                yield Term.onNotice(HexFormat.of().toHexDigits(id), subject -> subject.atSite(id));
            }
            case MESSAGE -> Term.onText(value, Field.MESSAGE);
            case DETAIL -> Term.onText(value, Field.DETAIL);
            case CONTEXT -> Term.onText(value, Field.CONTEXT);
        };
    }

    private static Term name(String value, Function<SessionIdentity, String> part) {
        Glob glob = new Glob(value);
        return Term.onSession(value, who -> glob.matches(part.apply(who)));
    }

    private static Term sqlState(String value) {
        if (!value.matches("[0-9A-Z]{5}|[0-9A-Z]{0,4}\\*")) {
            throw new IllegalArgumentException(
                    "expected five characters, such as \"42P07\" or \"01000\", or a class, such as \"42*\"");
        }
        String prefix = value.replace("*", "");
        return Term.onNotice(value, subject -> subject.hasSqlState(prefix));
    }

    private static Term function(String value) {
        Glob glob = new Glob(value);
        if (!value.matches("(?s).+:[0-9]{1,9}")) {
            return Term.onNotice(value, subject -> subject.inFunction(glob));
        }
        // A site as top prints it. The whole may also be a quoted name.
        int colon = value.lastIndexOf(':');
        Glob name = new Glob(value.substring(0, colon));
        int line = Integer.parseInt(value.substring(colon + 1));
        return Term.onNotice(
                value, subject -> (subject.atLine(line) && subject.inFunction(name)) || subject.inFunction(glob));
    }
}
