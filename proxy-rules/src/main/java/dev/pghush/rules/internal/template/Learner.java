package dev.pghush.rules.internal.template;

import org.jspecify.annotations.Nullable;

/**
 * The template of one site, learned from its messages. It starts as the first message, and a message that does not fit
 * makes it more general. So it fits every message that it has seen, and soon stops changing. One thread teaches it, and
 * any thread may read it.
 */
public final class Learner {
    private volatile String encoded = "";
    private volatile boolean varied;

    // For each token of the template: its kind if it is a placeholder, and else the hash of its text.
    private @Nullable Placeholder[] kinds = {};
    private int[] hashes = {};

    /** Starts from a site's first message. {@code scratch} is overwritten. */
    public Learner(CharSequence first, Tokens scratch) {
        scratch.read(first);
        adopt(Alignment.merge(scratch, scratch), scratch);
    }

    /** Takes in a message. It allocates only if the message does not fit. {@code scratch} is overwritten. */
    public void see(CharSequence message, Tokens scratch) {
        if (!fits(scratch.read(message))) {
            adopt(Alignment.merge(new Tokens().read(encoded), scratch), scratch);
            varied = true;
        }
    }

    /** The template, with a NUL and a digit for each placeholder. */
    public String encoded() {
        return encoded;
    }

    /** Whether the site has sent different messages. Until then, nothing is known of what can vary. */
    public boolean varied() {
        return varied;
    }

    /** The most exact template that fits all that either of two encoded templates fits. */
    public static String merge(String one, String other) {
        return one.equals(other) ? one : Alignment.merge(new Tokens().read(one), new Tokens().read(other));
    }

    private void adopt(String template, Tokens scratch) {
        scratch.read(template);
        kinds = new Placeholder[scratch.count()];
        hashes = new int[scratch.count()];
        for (int i = 0; i < hashes.length; i++) {
            kinds[i] = scratch.placeholder(i) ? scratch.kind(i) : null;
            hashes[i] = scratch.hash(i);
        }
        encoded = template;
    }

    /** As a glob is matched, with tokens for characters: a placeholder for any text is its star. */
    private boolean fits(Tokens message) {
        int next = 0;
        int star = -1;
        int resume = 0;
        for (int at = 0; at < message.count(); ) {
            if (next < kinds.length && Placeholder.anyText(kinds[next])) {
                star = next++;
                resume = at;
            } else if (next < kinds.length && !message.placeholder(at) && takes(next, message, at)) {
                next++;
                at++;
            } else if (star >= 0) {
                next = star + 1;
                at = ++resume;
            } else {
                return false;
            }
        }
        while (next < kinds.length && Placeholder.anyText(kinds[next])) {
            next++;
        }
        return next == kinds.length;
    }

    private boolean takes(int own, Tokens message, int token) {
        return kinds[own] != null ? kinds[own] == message.kind(token) : hashes[own] == message.hash(token);
    }
}
