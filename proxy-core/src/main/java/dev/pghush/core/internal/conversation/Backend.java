package dev.pghush.core.internal.conversation;

import dev.pghush.core.internal.sql.Command;
import dev.pghush.core.internal.sql.SqlLexer;
import dev.pghush.core.internal.sql.Statement;
import org.jspecify.annotations.Nullable;

/** What the server keeps for a session, as far as it can be told from outside. It changes as the server answers. */
final class Backend {
    private static final int MAX_HOPS = 4;

    final SessionSettings settings;

    private final NameTable prepared;
    private final NameTable portals;

    /** Cursors WITH HOLD, which outlast their transaction. */
    private final NameTable held;

    /** The portals whose next Execute goes on with a call. */
    private final NameTable suspended;

    private boolean failed;

    /** What the request at hand runs or is about, and how many of its commands have completed. */
    private @Nullable Statement written;

    private int completed;

    Backend(ConversationMemory memory, boolean observingAtStart) {
        settings = new SessionSettings(observingAtStart);
        prepared = new NameTable(memory);
        portals = new NameTable(memory);
        held = new NameTable(memory);
        suspended = new NameTable(memory);
    }

    /** The server turns to a request. Returns its statement, if that is known. */
    @Nullable
    Statement begins(Request request) {
        written = switch (request.kind) {
            case QUERY -> executedBy(request.statement);
            case EXECUTE -> executedBy(portal(request.portal));
            case PARSE, FUNCTION_CALL -> request.statement;
            case BIND, DESCRIBE_STATEMENT, CLOSE_STATEMENT -> prepared.get(request.prepared);
            case DESCRIBE_PORTAL, CLOSE_PORTAL -> portal(request.portal);
            default -> null;
        };
        completed = 0;
        request.call = request.kind == Request.Kind.QUERY
                || request.kind == Request.Kind.FUNCTION_CALL
                || (request.kind == Request.Kind.EXECUTE && suspended.get(request.portal) == null);
        switch (request.kind) {
            case QUERY -> {
                prepared.put(SqlLexer.EMPTY_NAME, null);
                portals.put(SqlLexer.EMPTY_NAME, null);
                commandBegins();
            }
            case PARSE -> {
                if (request.prepared == SqlLexer.EMPTY_NAME) {
                    prepared.put(SqlLexer.EMPTY_NAME, null);
                }
            }
            case EXECUTE -> commandBegins();
            case UNFOLLOWED -> {
                prepared.put(SqlLexer.EMPTY_NAME, null);
                portals.clear(true);
            }
            default -> {}
        }
        Statement runs = executedBy(written);
        Command fetch = runs == null ? null : runs.only(Command.Kind.FETCH);
        Statement cursor = fetch == null ? null : portal(fetch.name());
        return cursor != null ? cursor : runs;
    }

    /** A Parse, a Bind or a Close has succeeded. */
    void succeeded(Request request) {
        accepted();
        switch (request.kind) {
            case PARSE -> prepared.put(request.prepared, written);
            case BIND -> {
                portals.put(request.portal, written);
                suspended.put(request.portal, null);
            }
            case CLOSE_STATEMENT -> prepared.put(request.prepared, null);
            case CLOSE_PORTAL -> close(request.portal);
            default -> {}
        }
    }

    /** An Execute has given as many rows as it asked for. */
    void suspended(Request execute) {
        suspended.put(execute.portal, written);
    }

    /** A command of a Query or an Execute has completed. */
    void completed(CommandTag tag) {
        accepted();
        boolean toSavepoint = false;
        for (int i = 0; written != null && i < written.commands().size(); i++) {
            Command command = written.commands().get(i);
            if (command.index() == completed) {
                toSavepoint |= command.kind() == Command.Kind.ROLLBACK_TO_SAVEPOINT;
                completed(command);
            }
        }
        switch (tag) {
            case COMMIT, PREPARE_TRANSACTION -> transactionEnds(true);
            case ROLLBACK -> {
                if (toSavepoint) {
                    failed = false;
                    settings.rollBackToSavepoint();
                } else {
                    transactionEnds(false);
                }
            }
            case SAVEPOINT -> settings.savepoint();
            case DEALLOCATE_ALL -> prepared.clear(false);
            case CLOSE_CURSOR_ALL -> closeAll();
            case DISCARD_ALL -> {
                forgetNames();
                settings.discard();
            }
            case OTHER -> {}
        }
        completed++;
        commandBegins();
    }

    /** The request at hand has failed. */
    void failed(String sqlState) {
        failed = true;
        if (written != null) {
            written.failed(sqlState);
        }
    }

    void ready(boolean inTransaction) {
        written = null;
        if (!inTransaction) {
            transactionEnds(!failed);
        }
    }

    /** Something may have given the names other meanings. */
    void forgetNames() {
        prepared.clear(false);
        closeAll();
    }

    void release() {
        prepared.release();
        portals.release();
        held.release();
        suspended.release();
    }

    private void accepted() {
        if (written != null) {
            written.accepted();
        }
    }

    private void commandBegins() {
        for (int i = 0; written != null && i < written.commands().size(); i++) {
            if (written.commands().get(i).index() == completed) {
                settings.begins(written.commands().get(i));
            }
        }
    }

    private void completed(Command command) {
        switch (command.kind()) {
            case PREPARE -> prepared.put(command.name(), written);
            case DEALLOCATE -> prepared.put(command.name(), null);
            case DECLARE, DECLARE_WITH_HOLD -> {
                close(command.name());
                (command.kind() == Command.Kind.DECLARE ? portals : held).put(command.name(), written);
            }
            case CLOSE -> close(command.name());
            case TOO_MANY -> forgetNames();
            default -> {}
        }
    }

    /** The prepared statement that an EXECUTE runs, or else the statement itself. A name can stand for another EXECUTE. */
    private @Nullable Statement executedBy(@Nullable Statement statement) {
        Statement found = statement;
        for (int hops = 0; hops < MAX_HOPS && found != null; hops++) {
            Command execute = found.only(Command.Kind.EXECUTE);
            Statement target = execute == null ? null : prepared.get(execute.name());
            if (target == null) {
                break;
            }
            found = target;
        }
        return found;
    }

    private @Nullable Statement portal(long name) {
        Statement open = portals.get(name);
        return open != null ? open : held.get(name);
    }

    private void close(long portal) {
        portals.put(portal, null);
        held.put(portal, null);
        suspended.put(portal, null);
    }

    private void closeAll() {
        portals.clear(true);
        held.clear(true);
    }

    private void transactionEnds(boolean commits) {
        failed = false;
        portals.clear(true);
        suspended.clear(true);
        settings.transactionEnds(commits);
    }
}
