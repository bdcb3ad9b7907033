package io.rowtail.contract;

import com.fasterxml.jackson.databind.ObjectMapper;

/** Holds the mapper apart, so that a command which hides nothing starts without loading it. */
public final class ContractJson {
    public static final ObjectMapper JSON = new ObjectMapper();

    private ContractJson() {}
}
