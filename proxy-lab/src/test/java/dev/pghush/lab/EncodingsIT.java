package dev.pghush.lab;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.core.protocol.ClientEncoding;
import dev.pghush.lab.postgres.Sql;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** The proxy reads each client encoding as the server writes it. */
class EncodingsIT extends Rig {
    /** GB18030's later editions gave real characters to these codes for private use, and the JDK may have any edition. */
    private static final String MOVED_IN_GB18030 = "[\u1e3f\u9fb4-\u9fbb\ufe10-\ufe19\ue78d-\ue796\ue7c7\ue81e-\ue864]";

    @BeforeAll
    static void createFunction() throws SQLException {
        POSTGRES.sql("""
                create function characters_of(encoding name) returns table (letter text, bytes bytea)
                language plpgsql as $$
                begin
                  -- An encoding of single bytes has nothing above the block of box drawings.
                  for point in 1 .. case pg_encoding_max_length(pg_char_to_encoding(encoding))
                                    when 1 then 9983 else 65532 end loop
                    begin
                      letter := chr(point);
                      bytes := convert_to(letter, encoding);
                      if convert_from(bytes, encoding) = letter then
                        return next;
                      end if;
                    exception when others then
                      null; -- The encoding lacks this character.
                    end;
                  end loop;
                end $$""");
    }

    /** All that the server can convert Unicode to. */
    static List<String> encodings() throws SQLException {
        return List.of(POSTGRES.sql("""
                        select string_agg(pg_encoding_to_char(contoencoding), ' ')
                        from pg_conversion where pg_encoding_to_char(conforencoding) = 'UTF8'""").split(" "));
    }

    @ParameterizedTest
    @MethodSource("encodings")
    void everyCharacterIsReadAsTheServerMeantIt(String encoding) throws SQLException {
        Charset charset = ClientEncoding.named(encoding);
        List<String> misread = new ArrayList<>();
        int count = 0;
        try (Connection connection = Sql.connect(POSTGRES.port());
                PreparedStatement query = connection.prepareStatement("select * from characters_of(?::name)")) {
            query.setString(1, encoding);
            for (ResultSet rows = query.executeQuery(); rows.next(); count++) {
                String letter = rows.getString(1);
                if (!new String(rows.getBytes(2), charset).equals(letter)
                        && !(encoding.equals("GB18030") && letter.matches(MOVED_IN_GB18030))) {
                    misread.add("U+%04X".formatted(letter.codePointAt(0)));
                }
            }
        }
        assertThat(count).isGreaterThan(200);
        assertThat(misread).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({
        "LATIN6, \u014b\u0167\u0138",
        "LATIN8, \u0175\u1e83\u1e6b",
        "EUC_JIS_2004, \u4ff1\u3406\uff76\ud842\udf9f"
    })
    void aRuleMatchesAWordAndATrimKeepsWholeCharacters(String encoding, String word) throws Exception {
        int port = proxy("rules = [{ name = r, match.message = \"^(" + word + ")+$\", action = pass, truncate = 16B }]")
                .port();
        String escaped = word.codePoints().mapToObj("\\+%06x"::formatted).collect(Collectors.joining());
        String sent = notices(login(port, "client_encoding", encoding)
                        .query("select say('notice', repeat(U&'" + escaped + "', 10))"))
                .get(0);
        String text = new String(sent.getBytes(StandardCharsets.ISO_8859_1), ClientEncoding.named(encoding));
        assertThat(text).matches("[" + word + "]+\\.\\.\\.");
    }
}
