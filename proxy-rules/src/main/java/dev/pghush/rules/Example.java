package dev.pghush.rules;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pghush.core.policy.Field;
import dev.pghush.core.policy.Hash;
import dev.pghush.core.policy.Notice;
import dev.pghush.core.policy.Phase;
import dev.pghush.core.policy.SessionIdentity;
import dev.pghush.core.policy.SessionView;
import dev.pghush.core.policy.Severity;
import dev.pghush.core.policy.Source;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A made-up notice in a made-up session, for trying rules out.
 *
 * @param texts the fields that it has
 */
public record Example(
        Severity severity,
        Source source,
        Map<Field, String> texts,
        Phase phase,
        SessionIdentity identity,
        int wireBytes)
        implements Notice, SessionView {
    @Override
    public @Nullable CharSequence text(Field field) {
        return texts.get(field);
    }

    @Override
    public int wireBytes(Field field) {
        String text = texts.get(field);
        return text == null ? 0 : text.getBytes(UTF_8).length + 2;
    }

    @Override
    public long likeness() {
        return Hash.add(Hash.add(Hash.add(Hash.EMPTY, severity.ordinal()), text(Field.MESSAGE)), text(Field.CONTEXT));
    }

    @Override
    public boolean authenticated() {
        return true;
    }

    @Override
    public long statementNumber() {
        return 0;
    }

    @Override
    public @Nullable String statement() {
        return null;
    }
}
