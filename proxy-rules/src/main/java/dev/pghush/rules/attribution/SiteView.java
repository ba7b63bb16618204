package dev.pghush.rules.attribution;

import dev.pghush.rules.internal.template.Learner;
import dev.pghush.rules.text.Template;

/**
 * What the groups of one site have learned together, over all users and threads.
 *
 * @param guess the template of one message alone, which is all there is until a second message differs from it
 */
record SiteView(String learned, boolean varied, Template guess, long callers, boolean severalCallers) {
    static SiteView of(Group group) {
        return new SiteView(
                group.learner.encoded(),
                group.learner.varied(),
                group.origin.template(),
                group.firstCallers,
                group.severalCallers);
    }

    SiteView plus(SiteView other) {
        return new SiteView(
                Learner.merge(learned, other.learned),
                varied || other.varied || !learned.equals(other.learned),
                guess,
                callers,
                severalCallers || other.severalCallers || callers != other.callers);
    }

    Template template() {
        return varied ? new Template(learned) : guess;
    }
}
