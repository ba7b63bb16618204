package dev.pghush.server.report;

import dev.pghush.core.policy.Source;
import dev.pghush.rules.attribution.Offender;
import dev.pghush.rules.attribution.Origin;
import dev.pghush.rules.attribution.Sample;
import dev.pghush.rules.internal.template.Learner;
import dev.pghush.rules.text.Template;
import java.util.HexFormat;

/**
 * A place that raises notices.
 *
 * @param id the same in every process
 * @param place such as {@code billing.sync:12}
 * @param helper the innermost function, if it was skipped as a logging helper; else empty
 * @param template in {@link Template}'s encoded form
 * @param flooded whether it has flooded a session, however quiet it was in others
 */
public record Site(
        String id,
        String place,
        String schema,
        String function,
        int line,
        String severity,
        String source,
        String sqlstate,
        String helper,
        String template,
        boolean severalCallers,
        boolean flooded) {
    static Site of(Offender offender) {
        Origin origin = offender.origin();
        Sample sample = offender.sample();
        return new Site(
                id(origin.site()),
                origin.place(),
                origin.schema(),
                origin.function(),
                origin.line(),
                origin.severity().label(),
                sample.source() == Source.SERVER ? "server" : "raise",
                sample.sqlState(),
                sample.helper(),
                origin.template().encoded(),
                offender.severalCallers(),
                offender.flooded());
    }

    static String id(long hash) {
        return HexFormat.of().toHexDigits(hash);
    }

    /** The site with what two replicas have learned of it. */
    Site plus(Site other) {
        return new Site(
                id,
                place,
                schema,
                function,
                line,
                severity,
                source,
                sqlstate,
                helper,
                Learner.merge(template, other.template),
                severalCallers || other.severalCallers,
                flooded || other.flooded);
    }

    String qualifiedFunction() {
        return schema.isEmpty() ? function : schema + "." + function;
    }

    /** The template as people read it. */
    String shownTemplate() {
        return new Template(template).toString();
    }
}
