package dev.pghush.core.internal.conversation;

import static java.util.Objects.requireNonNullElse;

import dev.pghush.core.internal.sql.Command;
import org.jspecify.annotations.Nullable;

/**
 * Follows {@code pghush.mode} and {@code client_min_messages}, which the server does not report. A command counts from its
 * start, and its transaction's end keeps or undoes it. Of several savepoints, a rollback is taken to be to the latest.
 */
public final class SessionSettings {
    /**
     * The settings, as the commands that set them last.
     *
     * @param localMode set by SET LOCAL, as is {@code localLevel}
     */
    private record Values(
            Command.Kind mode,
            Command.@Nullable Kind localMode,
            Command.Kind level,
            Command.@Nullable Kind localLevel) {
        static final Values DEFAULT = new Values(Command.Kind.RESET_MODE, null, Command.Kind.RESET_LEVEL, null);
    }

    private final boolean observingAtStart;
    private Values present = Values.DEFAULT;
    private Values atSavepoint = Values.DEFAULT;
    private Values committed = Values.DEFAULT;

    SessionSettings(boolean observingAtStart) {
        this.observingAtStart = observingAtStart;
    }

    /** Whether the session has asked for all its notices. */
    public boolean observing() {
        Command.Kind mode = requireNonNullElse(present.localMode, present.mode);
        return mode == Command.Kind.RESET_MODE ? observingAtStart : mode == Command.Kind.OBSERVE;
    }

    /** Whether the session has set a {@code client_min_messages} of its own. */
    public boolean ownLevel() {
        return requireNonNullElse(present.localLevel, present.level) == Command.Kind.SET_LEVEL;
    }

    void begins(Command command) {
        Command.Kind kind = command.kind();
        Values was = present;
        present = switch (kind) {
            case OBSERVE, ENFORCE, RESET_MODE ->
                new Values(command.local() ? was.mode : kind, command.local() ? kind : null, was.level, was.localLevel);
            case SET_LEVEL, RESET_LEVEL ->
                new Values(was.mode, was.localMode, command.local() ? was.level : kind, command.local() ? kind : null);
            case RESET_ALL -> Values.DEFAULT;
            default -> was;
        };
    }

    /** DISCARD ALL commits at once, also in a pipeline. */
    void discard() {
        present = committed = Values.DEFAULT;
    }

    void savepoint() {
        atSavepoint = present;
    }

    void rollBackToSavepoint() {
        present = atSavepoint;
    }

    void transactionEnds(boolean commits) {
        if (commits) {
            boolean anyLocal = present.localMode != null || present.localLevel != null;
            committed = anyLocal ? new Values(present.mode, null, present.level, null) : present;
        }
        present = atSavepoint = committed;
    }
}
