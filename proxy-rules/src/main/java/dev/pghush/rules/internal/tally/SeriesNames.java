package dev.pghush.rules.internal.tally;

import static dev.pghush.core.count.LabelSets.OTHER;

import dev.pghush.core.count.Books;
import dev.pghush.core.count.Count;
import dev.pghush.core.count.LabelSets;
import dev.pghush.core.count.Measure;
import dev.pghush.core.policy.SessionIdentity;
import java.util.function.Function;
import java.util.stream.Stream;

/** Gives the notices of a tally their series in the books, and bounds how many names those have. */
final class SeriesNames {
    /** The {@code function} label of a notice that comes from no function. */
    private static final String NO_FUNCTION = "_none";

    /** The counts of one series, by outcome. */
    record Counts(Count forwarded, Count suppressed, boolean named) {
        void add(int bytes, int suppressedBytes) {
            forwarded.add(0, bytes - suppressedBytes);
            suppressed.add(0, suppressedBytes);
        }
    }

    private final LabelSets functions;
    private final LabelSets applications;
    private final LabelSets sites;

    /** A migration has hundreds of sites with one notice each. They must not use up the names before a flood comes. */
    private final LabelSets heavySites;

    SeriesNames(int labelSets) {
        functions = new LabelSets(labelSets);
        applications = new LabelSets(labelSets);
        sites = new LabelSets(labelSets / 2);
        heavySites = new LabelSets(labelSets - labelSets / 2);
    }

    Counts ofFunction(Books books, Site site, SessionIdentity who) {
        String function = site.function().isEmpty() ? NO_FUNCTION : site.function();
        return functions.admit(database(who), function)
                ? counts(books, true, Measure.FUNCTION, who.database(), function)
                : counts(books, false, Measure.FUNCTION, OTHER, OTHER);
    }

    /** The application and the site lose their names apart, so that the sums for the other one stay right. */
    Counts ofSite(Books books, Site site, SessionIdentity who, boolean heavy) {
        String application = applications.admit(database(who), who.application()) ? who.application() : OTHER;
        String function = site.function().isEmpty() ? NO_FUNCTION : site.qualifiedFunction();
        String line = String.valueOf(site.line());
        String whose = database(who) + "/" + application;
        String place = function + ":" + line;
        if (sites.admit(whose, place) || (heavy && heavySites.admit(whose, place))) {
            return counts(books, true, Measure.SITE, who.database(), application, function, line);
        }
        return counts(
                books,
                false,
                Measure.SITE,
                application.equals(OTHER) ? OTHER : who.database(),
                application,
                OTHER,
                OTHER);
    }

    private static String database(SessionIdentity who) {
        return who.route() + "/" + who.database();
    }

    private static Counts counts(Books books, boolean named, Measure measure, String... labels) {
        Function<String, Count> byOutcome = outcome -> books.ledger()
                .count(
                        measure,
                        Stream.concat(Stream.of(labels), Stream.of(outcome)).toArray(String[]::new));
        return new Counts(byOutcome.apply("forwarded"), byOutcome.apply("suppressed"), named);
    }
}
