package dev.pghush.core.internal.sql;

import dev.pghush.core.internal.sql.SqlLexer.Token;
import dev.pghush.core.policy.Hash;

/**
 * Hashes the body of a DO block. To SQL it is a string, but it is code, and nothing else tells two blocks apart. Its values
 * stay out, since a client cannot pass any but by writing them in. The wording of its notices is code too.
 */
final class DoBlockHash implements SqlLexer.Listener {
    final SqlLexer lexer = new SqlLexer(this, false);
    long hash;

    private final CommandReader commands;
    private Keyword previous = Keyword.OTHER;
    private boolean wordingComes;

    DoBlockHash(CommandReader commands) {
        this.commands = commands;
    }

    void start() {
        hash = 0;
        previous = Keyword.OTHER;
        wordingComes = false;
    }

    @Override
    public void token(Token token) {
        Keyword word = Keyword.of(token, lexer);
        boolean value = token == Token.NUMBER || (token == Token.STRING && !wordingComes);
        hash = Hash.add(hash, value ? 0 : lexer.hash());
        wordingComes = switch (word) {
            case RAISE, ELOG, NOTICE, WARNING, INFO -> true;
            default -> wordingComes && token != Token.STRING && !(token == Token.SYMBOL && lexer.text()[0] == ';');
        };
        // The name is a word in a SET, and a string in a call of set_config.
        if (Keyword.of(Token.WORD, lexer) == Keyword.CLIENT_MIN_MESSAGES && previous != Keyword.RESET) {
            commands.add(Command.Kind.SET_LEVEL, previous == Keyword.LOCAL);
        }
        previous = word;
    }
}
