package dev.pghush.server.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pghush.server.report.Json;
import io.netty.handler.codec.http.DefaultHttpResponse;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import java.util.ArrayList;
import java.util.List;

/**
 * An HTTP response.
 *
 * @param length the bytes of the body, or {@link #UNKNOWN} for one that is made as it is sent
 */
record Reply(HttpResponseStatus status, String type, LongText body, int length) {
    private static final int UNKNOWN = -1;

    private Reply(HttpResponseStatus status, String type, String body) {
        this(status, type, new LongText(List.of(body).iterator(), 3L * body.length()), body.getBytes(UTF_8).length);
    }

    static Reply streamed(String type, LongText body) {
        return new Reply(HttpResponseStatus.OK, type, body, UNKNOWN);
    }

    static Reply text(HttpResponseStatus status, String sentence) {
        return new Reply(status, "text/plain; charset=utf-8", sentence + "\n");
    }

    static Reply json(Record body) {
        List<String> pieces = new ArrayList<>(Json.pieces(body));
        pieces.add("\n");
        long bytes = pieces.stream()
                .mapToLong(piece -> piece.length() * (piece.chars().allMatch(c -> c < 256) ? 1L : 2L))
                .sum();
        return streamed("application/json", new LongText(pieces.iterator(), bytes));
    }

    static Reply nothing() {
        return new Reply(HttpResponseStatus.NO_CONTENT, "text/plain", "");
    }

    static Reply file(String type, String content) {
        return new Reply(HttpResponseStatus.OK, type + "; charset=utf-8", content);
    }

    static <R extends HttpResponse> R withHeaders(R response, String type) {
        response.headers()
                .set(HttpHeaderNames.CONTENT_TYPE, type)
                .set(HttpHeaderNames.CONNECTION, HttpHeaderValues.CLOSE)
                .set(HttpHeaderNames.CACHE_CONTROL, HttpHeaderValues.NO_STORE)
                .set(
                        HttpHeaderNames.CONTENT_SECURITY_POLICY,
                        "default-src 'self'; frame-ancestors 'none'; form-action 'none'")
                .set("x-content-type-options", "nosniff");
        return response;
    }

    /** The status and the headers. Without a length and without chunks, the close ends the body. */
    HttpResponse head(boolean chunks) {
        HttpResponse response = withHeaders(new DefaultHttpResponse(HttpVersion.HTTP_1_1, status), type);
        if (length == UNKNOWN) {
            HttpUtil.setTransferEncodingChunked(response, chunks);
        } else {
            HttpUtil.setContentLength(response, length);
        }
        if (status.equals(HttpResponseStatus.UNAUTHORIZED)) {
            response.headers().set(HttpHeaderNames.WWW_AUTHENTICATE, "Bearer");
        } else if (status.equals(HttpResponseStatus.METHOD_NOT_ALLOWED)) {
            response.headers().set(HttpHeaderNames.ALLOW, "GET, HEAD");
        }
        return response;
    }
}
