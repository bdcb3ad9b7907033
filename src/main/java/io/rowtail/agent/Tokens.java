package io.rowtail.agent;

import io.rowtail.agent.ConsumersFile.Issued;
import io.rowtail.agent.protocol.AccessToken;
import io.rowtail.agent.protocol.ApiError;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The tokens that the operator's files hold now. While a file is wrong, none of its tokens works, since the edit may
 * have been meant to withdraw one. Their bearers are told to ask again, so that a slip stops nobody for good.
 */
final class Tokens {
    private static final String MEANWHILE = "Until then, requests with its tokens have to wait.";

    /** The operator's comes last, so that a consumer who is given that token by mistake is still bound. */
    private final List<ReloadedFiles<List<Issued>>> files;

    Tokens(Path operator, @Nullable Path consumers) {
        files = Stream.concat(
                        Stream.ofNullable(consumers)
                                .map(file ->
                                        new ReloadedFiles<>(List.of(file), () -> ConsumersFile.read(file), MEANWHILE)),
                        Stream.of(new ReloadedFiles<>(
                                List.of(operator),
                                () -> List.of(new Issued(AccessToken.read(operator), Grant.OPERATOR)),
                                MEANWHILE)))
                .toList();
    }

    void refresh() {
        files.forEach(ReloadedFiles::refresh);
    }

    Stream<Grant> consumers() {
        return files.stream()
                .flatMap(file -> file.value().stream())
                .map(Issued::grant)
                .filter(grant -> grant.consumer() != null);
    }

    Optional<Grant> grantOf(String consumer) {
        return consumers().filter(grant -> consumer.equals(grant.consumer())).findAny();
    }

    /** @param header the value of {@code Authorization} */
    Grant grant(@Nullable String header) {
        boolean isUnsure = false;
        for (ReloadedFiles<List<Issued>> file : files) {
            if (file.isWrong()) {
                isUnsure = true;
                continue;
            }
            for (Issued issued : file.value()) {
                if (issued.token().isIn(header)) {
                    return issued.grant();
                }
            }
        }
        throw isUnsure
                ? ApiError.RETRY.because("The agent cannot read one of its files of tokens. Its log says why.")
                : ApiError.UNAUTHORIZED.because(
                        "The token is missing or wrong. It is the content of the agent's --token-file, or is in its --consumers file.");
    }
}
