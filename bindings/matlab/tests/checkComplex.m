function checkComplex(expectInterleaved)
%CHECKCOMPLEX Check that arrays of each type reach the library, and come back, under the API that probe was built for.
Z = complex(rand(37, 5), rand(37, 5));
for given = {Z, single(Z), 2i, real(Z), int16([1 -2; 3 4]), uint64(5), zeros(0, 3)}
    A = given{1};
    [bytes, copy, interleaved] = probe(A);
    parts = A(:);
    if ~isreal(A)
        parts = [real(A(:)), imag(A(:))].';
    end
    assert(bytes, reshape(typecast(parts(:), 'uint8'), [], 1));
    assert(copy, A);
    assert(interleaved, expectInterleaved);
end
end
