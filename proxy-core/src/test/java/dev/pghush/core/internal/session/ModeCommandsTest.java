package dev.pghush.core.internal.session;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ModeCommandsTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            SET pghush.mode = observe                                      | 0 OBSERVE
            /* a; b */ set  SESSION "pghush"."mode" TO 'OFF' ; -- done     | 0 OBSERVE
            set "pghush.mode"=enforce;;select ';', $x$;$x$; reset pghush.mode | 0 ENFORCE, 2 RESET
            set pghush.mode to default; RESET ALL; discard all             | 0 RESET, 1 RESET, 2 RESET
            select 'x; set pghush.mode = observe'                          | ``
            do $$ begin perform 1; set pghush.mode = observe; end $$       | ``
            select E'\\\\'; set pghush.mode = off                          | 1 OBSERVE
            select E'\\'; set pghush.mode = off'                           | ``
            set pghush.mode_of_mine = observe; show pghush.mode            | ``
            alter role etl set pghush.mode = observe                       | ``
            """)
    void onlyWholeStatementsCount(String sql, String expected) {
        ByteBuf bytes = Unpooled.copiedBuffer(sql + "\0", UTF_8);
        assertThat(ModeCommands.mentioned(bytes, 0, bytes.writerIndex())).isTrue();
        assertThat(ModeCommands.in(bytes, 0, bytes.writerIndex()).stream()
                        .map(command -> command.index() + " " + command.change())
                        .collect(joining(", ")))
                .isEqualTo(expected);
    }

    @Test
    void otherSqlIsNotLookedAtTwice() {
        ByteBuf bytes = Unpooled.copiedBuffer(".select t.pghush, 1.5, hush.mode from public.t.", UTF_8);
        assertThat(ModeCommands.mentioned(bytes, 0, bytes.writerIndex())).isFalse();
    }
}
