% Plots when a phase coupling switches on and off, with a significance level from surrogates.
%
% The signal is noise and three tones whose phases wander, the third at the sum of the other two's frequencies. For two
% stretches the third tone's phase follows the sum of theirs, as when a nonlinearity makes it from them. The tones are
% equally strong throughout.
rng(1);
fs = 64;
low = 7;
high = 12;
t = (0:400 * fs - 1)' / fs;
coupled = (t >= 80 & t < 160) | (t >= 240 & t < 320);

steps = 0.12 * randn(numel(t), 3);
steps(:, 3) = steps(:, 3) * sqrt(2);
steps(coupled, 3) = steps(coupled, 1) + steps(coupled, 2);
x = sum(cos(2 * pi * t * [low, high, low + high] + cumsum(steps)), 2) + randn(size(t));

% A surrogate has the signal's power spectrum, but the phases of white noise, and so no coupling.
count = 99;
surrogates = real(ifft(abs(fft(x)) .* sign(fft(randn(numel(x), count)))));

% The signal and all its surrogates go through in one call, as the columns of a matrix.
window = 40 * fs;
hop = 5 * fs;
options = {'bicoherence', 'F0', 2, 'TrimEdges', true};
b2 = cuferry.waveletBispectrum([x, surrogates], low, fs, window, hop, options{:}, 'Frequencies2', high);
b2 = squeeze(b2);  % windows by signals
middles = ((0:size(b2, 1) - 1)' * hop + window / 2) / fs;

% One surrogate in twenty reaches this level in any of its windows.
peaks = sort(max(b2(:, 2:end)), 'descend');
level = peaks(round(0.05 * (count + 1)));
changes = diff([false; b2(:, 1) > level; false]);
fprintf('significance level: %.2f\n', level);
fprintf('coupled from %g s to %g s\n', [middles(changes == 1), middles(find(changes == -1) - 1)]');

% The whole plane, for the first coupled stretch.
f = cuferry.logFrequencies(4, 16, 16);
plane = cuferry.waveletBispectrum(x(t >= 80 & t < 160), f, fs, options{:});

figure();
subplot(1, 3, 1);
pcolor(f, f, plane);
shading('flat');
colorbar();
title('From 80 s to 160 s');
xlabel('Frequency (Hz)');
ylabel('Frequency (Hz)');

subplot(1, 3, 2:3);
plot(t, double(coupled), ':', middles, b2(:, 1), '-', t([1, end]), [level, level], '--');
ylim([0, 1.3]);
legend('Coupling', 'Squared bicoherence', '5% level');
title(sprintf('At %g Hz and %g Hz', low, high));
xlabel('Time (s)');
