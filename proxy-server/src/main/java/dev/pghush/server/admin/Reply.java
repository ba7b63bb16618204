package dev.pghush.server.admin;

import dev.pghush.server.report.Json;
import io.netty.handler.codec.http.DefaultHttpResponse;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;

/**
 * An HTTP response.
 *
 * @param onSent runs on the admin port's thread once the socket has taken all of it
 */
record Reply(HttpResponseStatus status, String type, Body body, Runnable onSent) {
    private Reply(HttpResponseStatus status, String type, String body) {
        this(status, type, Body.of(body), () -> {});
    }

    static Reply text(HttpResponseStatus status, String sentence) {
        return new Reply(status, "text/plain; charset=utf-8", sentence + "\n");
    }

    static Reply json(Record value) {
        Body body = Body.compressed(out -> {
            Json.write(value, out);
            out.write('\n');
        });
        return new Reply(HttpResponseStatus.OK, "application/json", body, () -> {});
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

    /** The status and the headers. */
    HttpResponse head() {
        HttpResponse response = withHeaders(new DefaultHttpResponse(HttpVersion.HTTP_1_1, status), type);
        HttpUtil.setContentLength(response, body.length());
        if (status.equals(HttpResponseStatus.UNAUTHORIZED)) {
            response.headers().set(HttpHeaderNames.WWW_AUTHENTICATE, "Bearer");
        } else if (status.equals(HttpResponseStatus.METHOD_NOT_ALLOWED)) {
            response.headers().set(HttpHeaderNames.ALLOW, "GET, HEAD");
        }
        return response;
    }
}
