package dev.pghush.core.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.core.policy.Field;
import dev.pghush.core.policy.Severity;
import dev.pghush.core.policy.Source;
import dev.pghush.core.policy.Trim;
import io.netty.buffer.Unpooled;
import java.nio.charset.Charset;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.postgresql.util.ServerErrorMessage;

class NoticeViewTest {
    @Test
    void readsWhatPgjdbcReads() {
        String body = "SHINWEIS\0VNOTICE\0C42P07\0Mgr\u00fc\u00df\0Dmore\0zunknown\0Wwhere\0Rexec_stmt_raise\0\0";
        ServerErrorMessage oracle = new ServerErrorMessage(body);
        NoticeView view = view(body.getBytes(UTF_8), 0, UTF_8);
        assertThat(Stream.of(Field.values()).map(field -> view.text(field).toString()))
                .containsExactly(oracle.getSQLState(), oracle.getMessage(), oracle.getDetail(), oracle.getWhere());
        assertThat(view.severity()).isEqualTo(Severity.NOTICE);
        assertThat(view.source()).isEqualTo(Source.RAISE);
    }

    @Test
    void aWarningWhoseSourceIsNotSeenIsTheServers() {
        assertThat(view("VWARNING\0Mlong".getBytes(UTF_8), 100, UTF_8).source()).isEqualTo(Source.SERVER);
        assertThat(view("VNOTICE\0Rexec_st".getBytes(UTF_8), 100, UTF_8).source())
                .isEqualTo(Source.UNKNOWN);
    }

    @ParameterizedTest
    @CsvSource({
        "UTF8,\u65e5\u672c",
        "SJIS,\u8868\u793a",
        "EUC_JP,\u65e5\u672c",
        "GBK,\u4e2d\u6587",
        "BIG5,\u4e2d\u6587",
        "UHC,\ud55c\uae00",
        "WIN1251,\u0434\u0430",
        "KOI8R,\u0434\u0430",
        "LATIN9,\u20ac\u00e9",
        "LATIN2,\u0142\u0105"
    })
    void textsAreReadAndTruncatedInTheClientsEncoding(String encoding, String word) {
        Charset charset = ClientEncoding.named(encoding);
        byte[] body = ("M" + word.repeat(20) + "\0\0").getBytes(charset);
        assertThat(view(body, 0, charset).text(Field.MESSAGE)).hasToString(word.repeat(20));
        byte[] trimmed = NoticeTrimmer.trim(body, new Trim("r", Set.of(), 10, false), charset);
        assertThat(view(trimmed, 0, charset).text(Field.MESSAGE).toString()).matches("[" + word + "]{2,7}\\.\\.\\.");
    }

    private static NoticeView view(byte[] body, int unseen, Charset charset) {
        return new NoticeView().wrap(Unpooled.wrappedBuffer(body), 0, body.length, 5 + body.length + unseen, charset);
    }
}
