package dev.pghush.core.protocol;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.core.policy.Field;
import dev.pghush.core.policy.Severity;
import dev.pghush.core.policy.Source;
import dev.pghush.core.policy.Trim;
import io.netty.buffer.Unpooled;
import java.nio.charset.Charset;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.postgresql.util.ServerErrorMessage;

class NoticeViewTest {
    @Test
    void copiesEveryOtherFieldThatTheProtocolNames() {
        String body =
                "SNOTICE\0Mm\0Dd\0Ww\0C1\0Hgr\u00fc\u00df\0P3\0p4\0q5\0s6\0t7\0c8\0d9\0n10\0zunknown\0F11\0L12\0Rcut of";
        assertThat(view(body.getBytes(UTF_8), 9, UTF_8).otherFields())
                .hasToString(
                        "{sqlstate=1, hint=gr\u00fc\u00df, position=3, internal_position=4, internal_query=5, schema=6, table=7, column=8, data_type=9, constraint=10, file=11, line=12, routine=cut of}");
    }

    @Test
    void readsWhatPgjdbcReads() {
        String body =
                "SHINWEIS\0VNOTICE\0C42P07\0Mgr\u00fc\u00df\0Dmore\0zunknown\0Wwhere\0Fa.c\0L7\0Rexec_stmt_raise\0\0";
        ServerErrorMessage oracle = new ServerErrorMessage(body);
        NoticeView view = view(body.getBytes(UTF_8), 0, UTF_8);
        assertThat(Stream.of(Field.values()).map(field -> view.text(field).toString()))
                .containsExactly(
                        oracle.getSQLState(),
                        oracle.getMessage(),
                        oracle.getDetail(),
                        oracle.getWhere(),
                        oracle.getFile(),
                        String.valueOf(oracle.getLine()));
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

    @Test
    void noticesAreAlikeOnlyIfTheirMessagesDifferInOneDigitForAnother() {
        for (int at = 0; at < 17; at++) {
            Map<Long, String> alike = new HashMap<>();
            for (char c = 1; c <= 255; c++) {
                String message = "9".repeat(at) + c + "\u00ff".repeat(16 - at);
                alike.merge(
                        likeness("M" + message + "\0Dvaries " + c + "\0", UTF_8), String.valueOf(c), String::concat);
            }
            assertThat(alike.values()).filteredOn(chars -> chars.length() > 1).containsExactly("0123456789");
        }
    }

    @Test
    void severityContextAndEncodingTellNoticesApart() {
        assertThat(List.of(
                        likeness("VNOTICE\0Mrow 1\0Wline 3\0", UTF_8),
                        likeness("VNOTICE\0Mrow 1\0Wline 4\0", UTF_8),
                        likeness("VNOTICE\0Mrow 1\0", UTF_8),
                        likeness("VNOTICE\0Mrow 10\0", UTF_8),
                        likeness("VINFO\0Mrow 1\0", UTF_8),
                        likeness("VINFO\0Mrow 1\0", ISO_8859_1),
                        likeness("VINFO\0Mrow 2\0", ISO_8859_1)))
                .doesNotHaveDuplicates();
    }

    private static long likeness(String body, Charset charset) {
        return view(body.getBytes(ISO_8859_1), 0, charset).likeness();
    }

    private static NoticeView view(byte[] body, int unseen, Charset charset) {
        return new NoticeView().wrap(Unpooled.wrappedBuffer(body), 0, body.length, 5 + body.length + unseen, charset);
    }
}
